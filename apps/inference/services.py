"""Takes films in. Whatever brings a film, it comes through `receive_film`."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date, timedelta

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import Clinic, User
from apps.studies import filing, identity, readers
from apps.studies.models import Film, Patient, Status, Study
from apps.studies.readers import Header, Identity

from . import queue
from .engine.population import population_for

NO_DETAILS = Identity()


@dataclass(frozen=True)
class Receipt:
    study: Study
    is_repeat: bool


def receive_film(
    *,
    clinic: Clinic,
    file: File,
    typed: Identity = NO_DETAILS,
    taken_on: date | None = None,
    age: float | None = None,
    sent_by: User | None = None,
) -> Receipt:
    """When it returns, the film and its rows are on disk. When it raises, nothing is stored.

    `age` is an estimate, for want of a birth date. A refusal is a ValidationError with a code.
    """
    try:
        readers.check_bytes(file.size)
        data = file.read()
        header = readers.read_header(data)
    except readers.UnusableFile as refusal:
        raise _refused("file", refusal.message, refusal.fault) from refusal
    taken_on = _exposure_date(clinic, taken_on, header, typed)
    header = _fit_to_store(header, taken_on)
    film = Film(
        clinic=clinic,
        sha256=hashlib.sha256(data).hexdigest(),
        number_key=identity.number_key(identity.combined(typed, header.identity).number),
        media_type=header.media_type,
        size=len(data),
        width=header.width,
        height=header.height,
        view=header.view,
        taken_time=header.taken_time,
        stated_age=header.age if age is None else age,
        series_uid=header.series_uid,
        instance_uid=header.instance_uid,
        sent_by=sent_by,
    )
    if repeat := _repeat_of(film):
        return repeat
    # Stored first, so that no row lacks its file, and the database isn't locked meanwhile.
    film.original.save(f"original.{header.extension}", ContentFile(data), save=False)
    try:
        receipt = _file(film, typed, header, taken_on)
    except Exception:
        film.original.delete(save=False)
        raise
    if receipt.is_repeat:
        film.original.delete(save=False)
    return receipt


@transaction.atomic
def identify(*, study: Study, details: Identity, by: User) -> None:
    """Files a study that was in doubt under the patient whom a person names."""
    _take_turn(study.clinic)
    study.refresh_from_db()
    if study.patient:
        raise ValidationError(_("Someone has already filed this study under a patient."))
    if not identity.number_key(details.number):
        raise _refused("patient_number", _("Give the patient's record number."), "no_number")
    known = filing.known_patient(details.number)
    if known and identity.clash(known.identity, details):
        message = _(
            "This number belongs to %(name)s, born %(born)s. If the film is theirs, give those "
            "details. If not, check the number."
        ) % {
            "name": known.name or _("a patient"),
            "born": known.birth_date or _("on a day unknown"),
        }
        raise _refused("patient_number", message, "other_patient")
    _check_born_by(study.taken_on, details.birth_date or (known.birth_date if known else None))
    study.patient = filing.patient_for(clinic=study.clinic, details=details)
    study.doubt, study.identified_by = "", by
    study.save(update_fields=["patient", "doubt", "identified_by"])
    _reassess_for_age(study.patient)


@transaction.atomic
def retry(*, study: Study) -> None:
    for film in study.films.filter(status=Status.FAILED):
        queue.enqueue(film=film)


@transaction.atomic
def _file(film: Film, typed: Identity, header: Header, taken_on: date) -> Receipt:
    _take_turn(film.clinic)
    if repeat := _repeat_of(film):
        return repeat
    undated = filing.known_patient(film.number_key)
    film.study = filing.study_for(
        clinic=film.clinic, typed=typed, header=header, sha256=film.sha256, taken_on=taken_on
    )
    patient = film.study.patient
    if patient and undated and patient.birth_date != undated.birth_date:
        _reassess_for_age(patient)
    film.machine = filing.machine_for(clinic=film.clinic, header=header)
    film.save()
    queue.enqueue(film=film)
    return Receipt(film.study, is_repeat=False)


def _take_turn(clinic: Clinic) -> None:
    """A clinic files one film at a time, so that two arriving together each see the other."""
    Clinic.objects.select_for_update(no_key=True).get(pk=clinic.pk)


def _repeat_of(film: Film) -> Receipt | None:
    first = Film.objects.filter(sha256=film.sha256, number_key=film.number_key).first()
    return Receipt(first.study, is_repeat=True) if first else None


def _reassess_for_age(patient: Patient) -> None:
    """A birth date that has just become known can call for another head."""
    for film in Film.objects.filter(study__patient=patient):
        last = film.analyses.first()
        in_hand = film.leased_until is not None
        if in_hand or (last and population_for(last.age) != population_for(film.age)):
            queue.enqueue(film=film)


def _exposure_date(clinic: Clinic, given: date | None, header: Header, typed: Identity) -> date:
    """A wrong date that was typed is refused. One from a console's wrong clock is ignored."""
    latest = clinic.today() + timedelta(days=1)  # The sender may be in another time zone.
    if given and given > latest:
        raise _refused("taken_on", _("The date of the film is in the future."), "invalid")
    in_file = header.taken_on if header.taken_on and header.taken_on <= latest else None
    taken_on = given or in_file or clinic.today()
    _check_born_by(taken_on, typed.birth_date)
    return taken_on


def _check_born_by(taken_on: date, born: date | None) -> None:
    if born and born > taken_on:
        raise _refused("birth_date", _("The birth date is after the date of the film."), "invalid")


def _fit_to_store(header: Header, taken_on: date) -> Header:
    who = header.identity
    if len(who.number) > 64:  # Cutting it short could make it another patient's.
        who = replace(who, number="")
    if who.birth_date and who.birth_date > taken_on:
        who = replace(who, birth_date=None)
    return replace(header, identity=replace(who, name=who.name[:200]))


def _refused(field: str, message: str, code: str) -> ValidationError:
    return ValidationError({field: ValidationError(message, code)})
