"""What can happen to a film once it is in: a retry, a rejection, an override or a new analysis."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import Membership, User
from apps.accounts.services import audit, require_clinician
from apps.studies.models import Film, Patient, Status, Study, unscored
from apps.studies.services import REJECTED, change_films

from . import queue
from .engine.assessment import Reason
from .engine.population import population_for

GATE_REFUSALS = (
    Reason.NOT_FRONTAL_CHEST,
    Reason.LATERAL,
    Reason.BAD_EXPOSURE,
    Reason.CUT_OFF,
    Reason.BAD_PHOTO,
)


@transaction.atomic
def retry(*, study: Study, by: User | None = None) -> None:
    for film in Film.objects.filter(study=study, status=Status.FAILED):
        queue.enqueue(film=film)
        audit(by=by, action="film_retried", subject=film, patient=study.patient_id)


@transaction.atomic
def reject(*, film: Film, reason: str, by: User) -> None:
    """A bad exposure is kept, with its analysis, but no longer counts towards its study."""
    settled = Film.objects.filter(pk=film.pk, rejected_because="").exclude(status=Status.QUEUED)
    rejected = {"rejected_because": reason, **unscored(Status.NOT_ASSESSED, REJECTED)}
    if not change_films(film.study, settled, rejected):
        raise ValidationError(_("The film is still being analysed, or is already rejected."))
    patient = film.study.patient_id
    audit(by=by, action="film_rejected", subject=film, patient=patient, why=reason, tier=film.tier)


@transaction.atomic
def restore(*, film: Film, by: User) -> None:
    """Undoes a rejection. The film is analysed afresh."""
    if Film.objects.filter(pk=film.pk).exclude(rejected_because="").update(rejected_because=""):
        queue.enqueue(film=film)
        audit(by=by, action="film_restored", subject=film, patient=film.study.patient_id)


@transaction.atomic
def override(*, film: Film, by: Membership) -> None:
    """Has a film that the gate refused scored anyway."""
    require_clinician(by)
    if not Film.objects.filter(pk=film.pk, reason__in=GATE_REFUSALS).update(ignore_gate=True):
        message = _("Only a film that was refused for its view or quality can be scored anyway.")
        raise ValidationError(message, "not_refused")
    queue.enqueue(film=film)
    patient = film.study.patient_id
    audit(by=by.user, action="gate_overridden", subject=film, patient=patient, refusal=film.reason)


def reassess_for_age(**which: Patient | Study) -> None:
    """A new age can call for another head. `which` filters the films. Needs a transaction."""
    films = Film.objects.filter(rejected_because="", **which)
    for film in films.select_related("study__patient").prefetch_related("analyses"):
        last = next(iter(film.analyses.all()), None)
        in_hand = film.lease is not None  # Its worker has the old age.
        if in_hand or (last and population_for(last.age) != population_for(film.age)):
            queue.enqueue(film=film)
