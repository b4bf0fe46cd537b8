"""Finds the patient and the study for an arriving film. Runs inside intake's transaction."""

from datetime import date

from django.db.models import Q, QuerySet

from apps.accounts.models import Clinic

from . import identity
from .identity import Doubt, number_key
from .models import Film, Machine, Patient, Study
from .readers import Header, Identity, read_header


def study_for(
    *, clinic: Clinic, typed: Identity, header: Header, sha256: str, taken_on: date
) -> Study:
    """The study that the film joins, or a new one. In doubt, the new one has no patient."""
    sent = identity.combined(typed, header.identity)
    doubt = _doubt(typed, header, sent, sha256)
    patient = None if doubt else patient_for(clinic=clinic, details=sent)
    if patient and header.study_uid:
        same = patient.studies.filter(study_uid=header.study_uid, taken_on=taken_on).first()
        if same:
            return same
    return Study.objects.create(
        clinic=clinic,
        patient=patient,
        doubt=doubt or "",
        taken_on=taken_on,
        study_uid=header.study_uid,
        accession_number=header.accession_number,
        sent_number=sent.number,
        sent_name=sent.name,
        sent_birth_date=sent.birth_date,
        sent_sex=sent.sex,
    )


def known_patient(number: str) -> Patient | None:
    return Patient.objects.filter(number_key=number_key(number)).first()


def patient_for(*, clinic: Clinic, details: Identity) -> Patient:
    """Registers a new patient, or fills the gaps in a known one. Nothing is overwritten."""
    patient = known_patient(details.number) or Patient(clinic=clinic)
    fuller = identity.combined(patient.identity, details)
    if fuller != patient.identity:
        patient.number, patient.name = fuller.number, fuller.name
        patient.birth_date, patient.sex = fuller.birth_date, fuller.sex
        patient.save()
    return patient


def machine_for(*, clinic: Clinic, header: Header) -> Machine | None:
    if not (header.manufacturer or header.machine_model or header.station):
        return None
    return Machine.objects.get_or_create(
        clinic=clinic,
        manufacturer=header.manufacturer,
        model=header.machine_model,
        station=header.station,
    )[0]


def rival_identity(study: Study) -> Identity | None:
    """What a study in doubt conflicts with, for the person who must decide."""
    film = study.films.all()[0]
    match study.doubt:
        case Doubt.CONTRADICTS_FILE:
            with film.original.open() as file:
                return read_header(file.read()).identity
        case Doubt.OTHER_BIRTH_DATE | Doubt.OTHER_NAME:
            known = known_patient(study.sent_number)
            return known.identity if known else None
        case Doubt.KNOWN_FILM:
            rival = _under_another_number(film.number_key).filter(sha256=film.sha256).first()
        case Doubt.KNOWN_STUDY:
            rival = _under_another_number(film.number_key, study.study_uid).first()
        case _:
            return None
    if rival is None:
        return None
    return rival.study.patient.identity if rival.study.patient else rival.study.sent_identity


def _doubt(typed: Identity, header: Header, sent: Identity, sha256: str) -> Doubt | None:
    key = number_key(sent.number)
    if not key:
        return Doubt.NO_NUMBER
    if identity.contradict(typed, header.identity):
        return Doubt.CONTRADICTS_FILE
    if (known := known_patient(sent.number)) and (clash := identity.clash(known.identity, sent)):
        return clash
    if _under_another_number(key).filter(sha256=sha256).exists():
        return Doubt.KNOWN_FILM
    if header.study_uid and _under_another_number(key, header.study_uid).exists():
        return Doubt.KNOWN_STUDY
    return None


def _under_another_number(key: str, study_uid: str = "") -> QuerySet[Film]:
    """Where a person has filed a film, their word counts and not the number that it came with."""
    films = Film.objects.exclude(study__patient__number_key=key).exclude(
        Q(study__patient=None) & Q(number_key__in=[key, ""])
    )
    return films.filter(study__in=Study.objects.filter(study_uid=study_uid)) if study_uid else films
