"""What the staff know of the patient that the film doesn't show."""

from dataclasses import asdict, dataclass

from django.db import transaction

from apps.accounts.models import User
from apps.accounts.services import audit

from .models import Study


@dataclass(frozen=True)
class Referral:
    indication: str = ""
    oxygen_saturation: int | None = None
    is_urgent: bool = False


NO_REFERRAL = Referral()


def add_to(study: Study, referral: Referral) -> None:
    """With a film. What isn't given stays, so a second film never takes back "urgent"."""
    if given := {name: value for name, value in asdict(referral).items() if value}:
        Study.objects.filter(pk=study.pk).update(**given)
        study.refresh_from_db(fields=list(given))


@transaction.atomic
def change(*, study: Study, referral: Referral, by: User) -> None:
    now = asdict(referral)
    was = Study.objects.filter(pk=study.pk).values(*now).get()
    if was != now:
        Study.objects.filter(pk=study.pk).update(**now)
        patient = study.patient_id
        audit(by=by, action="referral_noted", subject=study, patient=patient, was=was, now=now)
