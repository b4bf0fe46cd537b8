"""Puts right whose study is whose. Each change is audited, and marks any signed report."""

from dataclasses import asdict, replace

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils.translation import gettext as _

from apps.accounts.models import Membership
from apps.accounts.services import audit, require_clinician, take_turn
from apps.inference.films import reassess_for_age
from apps.studies import filing, identity, rules
from apps.studies.models import Patient, Study
from apps.studies.readers import Identity

from .models import Report, ReportMark

Kind = ReportMark.Kind


@transaction.atomic
def identify(*, study: Study, details: Identity, by: Membership) -> None:
    """Any member may say whose a study in doubt is."""
    _lock(study)
    if study.patient:
        raise ValidationError(_("Someone has already filed this study under a patient."))
    _file_under(study, details, by, "study_identified")


@transaction.atomic
def move(*, study: Study, details: Identity, by: Membership) -> None:
    require_clinician(by)
    _lock(study)
    _file_under(study, details, by, "study_moved")


@transaction.atomic
def withdraw(*, study: Study, reason: str, by: Membership) -> None:
    """It is kept, plainly marked, and leaves every list but its patient's history."""
    _set_withdrawn(study, reason, by, Kind.WITHDRAWN)


@transaction.atomic
def reinstate(*, study: Study, by: Membership) -> None:
    _set_withdrawn(study, "", by, Kind.REINSTATED)


@transaction.atomic
def merge(*, duplicate: Patient, kept: Patient, by: Membership) -> None:
    """The kept record's details win, and its gaps are filled. The other's number leads to it."""
    require_clinician(by)
    _lock(duplicate, kept)
    if duplicate == kept or duplicate.merged_into or kept.merged_into:
        raise ValidationError(_("These are already one record."))
    fuller = identity.combined(kept.identity, duplicate.identity)
    _check_born_before_films(fuller, duplicate, kept)
    studies = list(duplicate.studies.values_list("pk", flat=True))
    _mark(Report.objects.filter(study__patient=duplicate), Kind.MERGED, by)
    duplicate.studies.update(patient=kept)
    duplicate.aliases.update(merged_into=kept)
    duplicate.merged_into, kept.identity = kept, fuller
    duplicate.save()
    kept.save()
    reassess_for_age(patient=kept)
    audit(by=by.user, action="patients_merged", subject=duplicate, patient=kept.pk, studies=studies)


@transaction.atomic
def correct(*, patient: Patient, details: Identity, by: Membership) -> None:
    """Changes the name, birth date and sex. A wrong number is put right by merging."""
    _lock(patient)
    if patient.merged_into:
        raise ValidationError(_("This record has been merged into another."))
    was, now = patient.identity, replace(details, number=patient.number)
    if was == now:
        return
    rules.check_not_future(now.birth_date, patient.clinic.today())
    _check_born_before_films(now, patient)
    patient.identity = now
    patient.save()
    _mark(Report.objects.filter(study__patient=patient), Kind.CORRECTED, by)
    reassess_for_age(patient=patient)
    change = {"was": asdict(was), "now": asdict(now)}
    audit(by=by.user, action="patient_corrected", subject=patient, patient=patient.pk, **change)


def _file_under(study: Study, details: Identity, by: Membership, action: str) -> None:
    known, was = rules.patient_meant(details), study.patient_id
    if known and known.pk == was:
        raise rules.refusal("patient_number", _("The study is already this patient's."))
    rules.check_born_by(study.taken_on, details.birth_date or (known.birth_date if known else None))
    study.patient, study.doubt = filing.patient_for(clinic=study.clinic, details=details), ""
    study.save(update_fields=["patient", "doubt"])
    _mark(study.reports.all(), Kind.MOVED, by)
    reassess_for_age(patient=study.patient)
    audit(by=by.user, action=action, subject=study, patient=study.patient_id, was=was)


def _set_withdrawn(study: Study, reason: str, by: Membership, kind: Kind) -> None:
    require_clinician(by)
    _lock(study)
    if bool(reason) != bool(study.withdrawn_because):
        study.withdrawn_because = reason
        study.save(update_fields=["withdrawn_because"])
        _mark(study.reports.all(), kind, by)
        audit(
            by=by.user, action=f"study_{kind}", subject=study, patient=study.patient_id, why=reason
        )


def _check_born_before_films(details: Identity, *patients: Patient) -> None:
    studies = Study.objects.filter(patient__in=patients, withdrawn_because="")
    rules.check_born_by(studies.aggregate(first=Min("taken_on"))["first"], details.birth_date)


def _lock(*rows: Study | Patient) -> None:
    take_turn(rows[0].clinic)
    for row in rows:
        row.refresh_from_db()


def _mark(reports: QuerySet[Report], kind: Kind, by: Membership) -> None:
    for report in reports:
        ReportMark.objects.create(clinic=by.clinic, report=report, kind=kind, by=by.user)
