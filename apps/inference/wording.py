"""What people are told about a result. Pages, PDFs and the API all say the same."""

from django.utils.translation import gettext_lazy as _

from apps.studies.models import Tier
from apps.studies.readers import FileFault

from .engine.assessment import Reason
from .engine.gate import TURN_BACK, Sight
from .queue import SERVER_ERROR, WORKER_DIED

DISCLAIMER = _(
    "This is a model estimate, not a diagnosis. The model looks for pneumonia alone. "
    "PulmoScan is not a certified medical device."
)

RECOMMENDATIONS = {
    Tier.HIGH: _(
        "Read this film now. It resembles films with pneumonia. Examine the patient, check their "
        "oxygen saturation, and follow your protocol if the signs agree."
    ),
    Tier.MEDIUM: _(
        "Read this film today. Pneumonia is possible. Weigh it with the history and examination, "
        "and consider a second opinion or a repeat film."
    ),
    Tier.LOW: _(
        "Read this film in its turn. The model found little sign of pneumonia, but LOW does not "
        "mean normal. If the patient is unwell, act on the clinical signs."
    ),
}
WITHOUT_TIER = _("This film has no risk tier. A clinician must read it without the model's help.")
REJECTED = _("It was rejected as a bad exposure, and doesn't count: %(why)s")
WAITING = _("This film is waiting for the model, and has no risk tier yet.")

REASONS: dict[str, object] = {
    Reason.NOT_FRONTAL_CHEST: _(
        "It doesn't look like a frontal chest X-ray. Check that the right file was sent."
    ),
    Reason.LATERAL: _("It is a lateral view. The model reads only frontal (PA or AP) films."),
    Reason.BLANK: _("The image is blank. Export it again, or repeat the exposure."),
    Reason.BAD_EXPOSURE: _(
        "It is too dark or too pale to read. Export it again with its usual window, or repeat the "
        "exposure."
    ),
    Reason.CUT_OFF: _("Much of the lungs is cut off. Send a film that shows both lungs whole."),
    Reason.BAD_PHOTO: _(
        "It looks like a photo with glare, or taken at an angle. Send the original file, or "
        "photograph the film square on, without a flash."
    ),
    Reason.INFANT: _(
        "The patient is under one year old. The model has not been tested on infants."
    ),
    Reason.NO_HEAD: _("The clinic's model was not trained on patients of this age."),
    FileFault.UNREADABLE: _(
        "The image is damaged, or compressed in a way that can't be read. Export it again, "
        "uncompressed if you can."
    ),
    WORKER_DIED: _("The analysis stopped three times on this film. Try again, or export it again."),
    SERVER_ERROR: _("The server had a fault. The film is kept: try again."),
}

SHORT_REASONS: dict[str, object] = {
    Reason.NOT_FRONTAL_CHEST: _("Not a frontal chest"),
    Reason.LATERAL: _("Lateral only"),
    Reason.BLANK: _("Blank"),
    Reason.BAD_EXPOSURE: _("Too dark or pale"),
    Reason.CUT_OFF: _("Lungs cut off"),
    Reason.BAD_PHOTO: _("Poor photo"),
    Reason.INFANT: _("Infant"),
    Reason.NO_HEAD: _("No model for this age"),
    FileFault.UNREADABLE: _("Unreadable file"),
    WORKER_DIED: _("Analysis stopped"),
    SERVER_ERROR: _("Server fault"),
    "rejected": _("Rejected"),
}

OVERRIDDEN = _(
    "The model refused this film, and a clinician had it scored anyway. The score may be wrong."
)
UNKNOWN_AGE = _(
    "The patient's age is unknown, so the film was scored as an adult's. That is unreliable for "
    "a young child."
)
MINOR = _("The film was scored as an adult's. The model has seen few patients aged 6 to 17.")
CORRECTIONS: dict[str, object] = {
    **dict.fromkeys(
        TURN_BACK,
        _("The film arrived rotated, and was turned upright. Check the side against its marker."),
    ),
    Sight.NEGATIVE: _("The film arrived as a negative, and was inverted."),
}
TIER_MEANING = _(
    "When this model was tested, %(sick)d of %(all_sick)d films with pneumonia and %(others)d of "
    "%(all_others)d without it were %(tier)s."
)
