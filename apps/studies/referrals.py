"""What the staff know of the patient that the film doesn't show."""

from dataclasses import asdict, dataclass

from django.db import transaction

from apps.accounts.models import User
from apps.accounts.services import audit

from .models import Study
from .worklist import bring_back


@dataclass(frozen=True)
class Referral:
    indication: str = ""
    oxygen_saturation: int | None = None
    is_urgent: bool = False


NO_REFERRAL = Referral()


def add_to(study: Study, referral: Referral, by: User | None, *, is_new: bool = False) -> None:
    """With a film. What isn't given stays, so a second film never takes back "urgent"."""
    if given := {name: value for name, value in asdict(referral).items() if value}:
        _note(study, given, by, audited=not is_new)


def change(*, study: Study, referral: Referral, by: User) -> None:
    _note(study, asdict(referral), by, audited=True)


@transaction.atomic
def _note(study: Study, now: dict[str, object], by: User | None, *, audited: bool) -> None:
    row = Study.objects.filter(pk=study.pk)
    was = row.values(*now).get()
    row.update(**now)
    vars(study).update(now)
    if study.is_urgent:
        bring_back(study)
    if audited and was != now:
        patient = study.patient_id
        audit(by=by, action="referral_noted", subject=study, patient=patient, was=was, now=now)
