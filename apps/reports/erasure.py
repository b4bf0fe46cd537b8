"""Erases patients and studies for good, with every file, on request or when they are too old."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from dateutil.relativedelta import relativedelta
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import router, transaction
from django.db.models import FileField, Q, QuerySet
from django.db.models.deletion import Collector
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import AuditEntry, Clinic, Membership
from apps.accounts.services import audit, require_admin, take_turn, working_in
from apps.studies.identity import number_key
from apps.studies.models import NEEDS_ACTION, UNREAD, Film, Patient, Study

from .models import DoomedFile

ROWS_IN_A_TRANSACTION = 100
GRACE = timedelta(days=7)


class _EveryRow(Collector):
    def can_fast_delete(self, *args: object, **kwargs: object) -> bool:
        return False  # Or rows that have files would be deleted unseen.


@transaction.atomic
def erase_patient(*, patient: Patient, number: str, by: Membership) -> None:
    """`number` is the patient's record number, typed again to confirm."""
    require_admin(by)
    take_turn(by.clinic)
    patient.refresh_from_db()
    if patient.merged_into or number_key(number) != patient.number_key:
        raise ValidationError({"number": _("That is not this patient's record number.")})
    audit(by=by.user, action="patient_erased", subject=patient, patient=patient.pk)
    _erase_studies(patient.studies.all())
    _erase_patients([patient.pk])


@transaction.atomic
def erase_study(*, study: Study, by: Membership) -> None:
    """For one that erasing a patient would not reach, or that was entered in error."""
    require_admin(by)
    take_turn(by.clinic)
    erasable = Study.objects.filter(Q(patient=None) | ~Q(withdrawn_because=""), pk=study.pk)
    if not erasable.exists():
        raise ValidationError(_("Only a study that is withdrawn or has no patient can be erased."))
    audit(by=by.user, action="study_erased", subject=study, patient=study.patient_id)
    _erase_studies(erasable)


def apply_retention() -> None:
    for clinic in Clinic.objects.filter(retention_years__isnull=False, status=Clinic.Status.ACTIVE):
        with working_in(clinic):
            while _erase_some_too_old(clinic):
                pass
    delete_doomed_files()


def delete_doomed_files() -> None:
    for doomed in DoomedFile.objects.all():
        default_storage.delete(doomed.name)
        DoomedFile.objects.filter(pk=doomed.pk).delete()


@transaction.atomic
def _erase_some_too_old(clinic: Clinic) -> bool:
    take_turn(clinic)
    clinic.refresh_from_db()
    if not clinic.retention_years or _was_just_set():
        return False
    before = clinic.today() - relativedelta(years=clinic.retention_years)
    old = Study.objects.filter(received_on__lt=before).exclude(UNREAD).exclude(NEEDS_ACTION)
    for latest in ("films__received_at", "reports__signed_at", "reports__addenda__signed_at"):
        old = old.exclude(**{f"{latest}__date__gte": before})
    studies = list(old.values_list("pk", flat=True)[:ROWS_IN_A_TRANSACTION])
    _erase_studies(Study.objects.filter(pk__in=studies))
    idle = Patient.objects.filter(created_at__date__lt=before, studies=None, merged_into=None)
    patients = list(idle.values_list("pk", flat=True)[:ROWS_IN_A_TRANSACTION])
    _erase_patients(patients)
    if studies or patients:
        audit(
            by=None, action="retention_applied", subject=clinic, studies=studies, patients=patients
        )
    return bool(studies or patients)


def _was_just_set() -> bool:
    """Leaves time to notice a slip, such as 1 for 10."""
    recent = AuditEntry.objects.filter(action="settings_changed", at__gt=timezone.now() - GRACE)
    return any("retention_years" in entry.details["now"] for entry in recent)


def _erase_studies(studies: QuerySet[Study]) -> None:
    films = Film.objects.filter(study__in=studies)
    _redact(Q(subject__in=studies.values("pk")) | Q(subject__in=films.values("pk")))
    _delete(studies)


def _erase_patients(ids: Sequence[UUID]) -> None:
    aliases = Patient.objects.filter(merged_into__in=ids)
    _redact(Q(patient__in=ids) | Q(patient__in=aliases.values("pk")))
    _delete(aliases)
    _delete(Patient.objects.filter(pk__in=ids))


def _redact(about: Q) -> None:
    AuditEntry.objects.filter(about).redact()


def _delete(rows: QuerySet) -> None:
    collector = _EveryRow(router.db_for_write(rows.model))
    collector.collect(rows)
    DoomedFile.objects.bulk_create(
        DoomedFile(name=name)
        for model, found in collector.data.items()
        for field in model._meta.fields
        if isinstance(field, FileField)
        for row in found
        if (name := getattr(row, field.name).name)
    )
    collector.delete()
    transaction.on_commit(delete_doomed_files, robust=True)
