"""Finds the patient and the study for an arriving film. Runs inside intake's transaction."""

from copy import copy
from dataclasses import dataclass
from datetime import date

from django.db.models import Q, QuerySet

from apps.accounts.models import Clinic

from . import identity
from .identity import Doubt, number_key
from .models import Film, Machine, Patient, Study
from .readers import Header, Identity, read_header

# The doubts that are about the film itself, and not about the details that it was sent with
SUSPECT = (Doubt.CONTRADICTS_FILE, Doubt.KNOWN_FILM, Doubt.KNOWN_STUDY)


@dataclass(frozen=True)
class OnRecord:
    """What the clinic already has under an arriving film's number, and with its bytes."""

    patient: Patient | None
    twins: list[Film]

    @classmethod
    def of(cls, film: Film) -> "OnRecord":
        return cls(known_patient(film.number_key), twins_of(film))

    def repeat_of(self, film: Film) -> Study | None:
        """The study that has these bytes under this number, as they came or as since filed."""
        for twin in self.twins:
            is_theirs = self.patient and twin.study.patient_id == self.patient.pk
            if is_theirs or twin.number_key == film.number_key:
                return twin.study
        return None


def twins_of(film: Film) -> list[Film]:
    twins = Film.objects.filter(sha256=film.sha256).only("study", "number_key", "received_at")
    return sorted(twins.order_by(), key=lambda twin: twin.received_at)


def study_for(
    *,
    film: Film,
    on_record: OnRecord,
    typed: Identity,
    header: Header,
    taken_on: date,
    add_to: Study | None = None,
) -> Study:
    """The study that the film joins, or a new one. In doubt, the new one has no patient.

    It joins `add_to` only if nothing suggests that it is someone else's.
    """
    sent = identity.combined(typed, header.identity)
    doubt = _doubt(film, on_record, typed, header, sent, taken_on)
    if add_to and not add_to.patient and doubt not in SUSPECT and _same_number(add_to, sent):
        return add_to  # The film shares its study's doubt.
    patient = None if doubt else _filled_in(copy(on_record.patient), film.clinic, sent)
    if add_to and patient and patient == add_to.patient:
        return add_to
    alike = {"patient": patient, "doubt": doubt or "", "taken_on": taken_on}
    if header.study_uid:
        for study in Study.objects.filter(
            study_uid=header.study_uid, withdrawn_because="", **alike
        ):
            # With neither a number nor a name, a reused UID could join two people.
            if patient or (study.sent_identity == sent and (number_key(sent.number) or sent.name)):
                return study
    return Study.objects.create(
        clinic=film.clinic,
        is_prior=film.is_prior,
        received_at=film.received_at,
        unread_since=None if film.is_prior else film.received_at,
        study_uid=header.study_uid,
        accession_number=header.accession_number,
        sent_number=sent.number,
        sent_name=sent.name,
        sent_birth_date=sent.birth_date,
        sent_sex=sent.sex,
        **alike,
    )


def known_patient(number: str) -> Patient | None:
    """For a number that was merged away, the patient who was kept."""
    for patient in Patient.objects.filter(number_key=number_key(number)):
        return patient.merged_into or patient
    return None


def patient_for(*, clinic: Clinic, details: Identity) -> Patient:
    """Registers a new patient, or fills the gaps in a known one. Nothing is overwritten."""
    return _filled_in(known_patient(details.number), clinic, details)


def _filled_in(known: Patient | None, clinic: Clinic, details: Identity) -> Patient:
    patient = known or Patient(clinic=clinic)
    fuller = identity.combined(patient.identity, details)
    if fuller != patient.identity:
        patient.identity = fuller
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
        case Doubt.OTHER_BIRTH_DATE | Doubt.OTHER_NAME | Doubt.OTHER_AGE_OR_SEX:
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


def _same_number(study: Study, sent: Identity) -> bool:
    return number_key(study.sent_number) == number_key(sent.number)


def _doubt(
    film: Film, on_record: OnRecord, typed: Identity, header: Header, sent: Identity, taken_on: date
) -> Doubt | None:
    key = number_key(sent.number)
    estimate = None if film.stated_age == header.age else film.stated_age
    ages = typed.age_on(taken_on, estimate), header.identity.age_on(taken_on, header.age)
    if identity.contradict(typed, header.identity) or identity.ages_differ(*ages):
        return Doubt.CONTRADICTS_FILE
    if not key:
        return Doubt.NO_NUMBER
    if known := on_record.patient:
        if clash := identity.clash(known.identity, sent):
            return clash
        if _other_age_or_sex(known.identity, sent, film.stated_age, taken_on):
            return Doubt.OTHER_AGE_OR_SEX
    if on_record.twins and _under_another_number(key).filter(sha256=film.sha256).exists():
        return Doubt.KNOWN_FILM
    if header.study_uid and _under_another_number(key, header.study_uid).exists():
        return Doubt.KNOWN_STUDY
    return None


def _other_age_or_sex(known: Identity, sent: Identity, age: float | None, taken_on: date) -> bool:
    """Catches a baby sent under the mother's number, or a wrong digit with no name beside it."""
    if known.birth_date and known.birth_date > taken_on:
        return True
    return identity.ages_differ(known.age_on(taken_on), sent.age_on(taken_on, age)) or (
        identity.sexes_differ(known, sent) and not identity.confirms(known, sent)
    )


def _under_another_number(key: str, study_uid: str = "") -> QuerySet[Film]:
    """Where a person has filed a film, their word counts and not the number that it came with."""
    films = Film.objects.filter(study__withdrawn_because="").exclude(
        Q(study__patient=None) & Q(number_key__in=[key, ""])
    )
    if patient := known_patient(key):
        films = films.exclude(study__patient=patient)
    return films.filter(study__in=Study.objects.filter(study_uid=study_uid)) if study_uid else films
