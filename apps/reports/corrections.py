"""Puts right whose study is whose. Each change is audited, and marks any signed report."""

from dataclasses import asdict, replace
from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils.translation import gettext as _

from apps.accounts.models import Membership
from apps.accounts.services import audit, require_clinician, take_turn
from apps.inference.films import reassess_for_age
from apps.studies import filing, identity, rules
from apps.studies.identity import Doubt
from apps.studies.models import Film, Patient, Study
from apps.studies.readers import Identity
from apps.studies.services import change_films, lock, summarise
from apps.studies.worklist import await_reading

from .models import Report, ReportMark

Kind = ReportMark.Kind


@transaction.atomic
def identify(*, study: Study, details: Identity, by: Membership) -> None:
    """Any member may say whose a study in doubt is."""
    _lock(study)
    if study.patient:
        raise ValidationError(_("Someone has already filed this study under a patient."))
    _file_under(study, details, by, Kind.IDENTIFIED)


@transaction.atomic
def move(*, study: Study, details: Identity, by: Membership) -> None:
    require_clinician(by)
    _lock(study)
    former = study.patient
    study.films.update(stated_age=None)  # It came with the wrong patient's details.
    _file_under(study, details, by, Kind.MOVED)
    _read_again(study)
    if former:
        _take_back_details(study, former)


@transaction.atomic
def take_out(*, film: Film, by: Membership) -> Study:
    """Gives a film that is someone else's a study of its own, in doubt."""
    require_clinician(by)
    _lock(film)
    former = film.study
    if former.films.count() < 2:
        raise ValidationError(_("It is the study's only film. Move the study instead."))
    study = Study.objects.create(
        clinic=film.clinic,
        doubt=Doubt.TAKEN_OUT,
        taken_on=former.taken_on,
        is_prior=film.is_prior,
        is_urgent=former.is_urgent,
        unread_since=None if film.is_prior else film.received_at,
    )
    change_films(former, Film.objects.filter(pk=film.pk), {"study": study, "stated_age": None})
    summarise(study=study)
    reassess_for_age(study=study)
    _mark(former.reports.all(), Kind.TAKEN_OUT, by)
    _read_again(former)
    audit(
        by=by.user, action="film_taken_out", subject=former, patient=former.patient_id, film=film.pk
    )
    return study


@transaction.atomic
def redate(*, study: Study, taken_on: date, age: float | None, by: Membership) -> None:
    """Corrects the date of a study's films, and the age that stands in for a birth date."""
    _lock(study)
    who = study.patient.identity if study.patient else study.sent_identity
    rules.check_not_future("taken_on", taken_on, study.clinic.today())
    rules.check_born_by(taken_on, who.birth_date)
    change = {"was": study.taken_on, "now": taken_on, "age": age}
    study.taken_on = taken_on
    study.save(update_fields=["taken_on"])
    study.films.update(stated_age=age)
    _mark(study.reports.all(), Kind.CORRECTED, by)
    reassess_for_age(study=study)
    audit(by=by.user, action="study_redated", subject=study, patient=study.patient_id, **change)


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
    reassess_for_age(study__patient=kept)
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
    rules.check_not_future("birth_date", now.birth_date, patient.clinic.today())
    _check_born_before_films(now, patient)
    patient.identity = now
    patient.save()
    _mark(Report.objects.filter(study__patient=patient), Kind.CORRECTED, by)
    reassess_for_age(study__patient=patient)
    change = {"was": asdict(was), "now": asdict(now)}
    audit(by=by.user, action="patient_corrected", subject=patient, patient=patient.pk, **change)


def _file_under(study: Study, details: Identity, by: Membership, kind: Kind) -> None:
    known, was = rules.patient_meant(details), study.patient_id
    if known and known.pk == was:
        raise rules.refusal("patient_number", _("The study is already this patient's."))
    rules.check_born_by(study.taken_on, details.birth_date or (known.birth_date if known else None))
    study.patient, study.doubt = filing.patient_for(clinic=study.clinic, details=details), ""
    study.save(update_fields=["patient", "doubt"])
    _mark(study.reports.all(), kind, by)
    reassess_for_age(study__patient=study.patient)
    audit(by=by.user, action=f"study_{kind}", subject=study, patient=study.patient_id, was=was)


def _read_again(study: Study) -> None:
    """What was signed was about another patient, or another's film."""
    if study.finding:
        await_reading(study)


def _take_back_details(study: Study, former: Patient) -> None:
    """Empties what only this study said of its former patient, unless it has been changed since."""
    details, sent = asdict(former.identity), asdict(study.sent_identity)
    others = [asdict(other.sent_identity) for other in former.studies.all()]
    for name in study.filled_in:
        if details[name] == sent[name] and all(other[name] != sent[name] for other in others):
            del details[name]
    former.identity = Identity(**details)
    former.save()
    study.filled_in = []
    study.save(update_fields=["filled_in"])
    reassess_for_age(study__patient=former)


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


def _lock(*rows: Film | Study | Patient) -> None:
    take_turn(rows[0].clinic)
    for row in rows:
        if isinstance(row, Study):
            lock(row)
        row.refresh_from_db()


def _mark(reports: QuerySet[Report], kind: Kind, by: Membership) -> None:
    for report in reports:
        ReportMark.objects.create(clinic=by.clinic, report=report, kind=kind, by=by.user)
