"""Takes films in. Whatever brings a film, it comes through `receive_film`."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import Clinic, User
from apps.accounts.services import audit, take_turn
from apps.studies import filing, identity, readers, referrals
from apps.studies.models import Film, Study
from apps.studies.readers import Header, Identity
from apps.studies.referrals import NO_REFERRAL, Referral
from apps.studies.rules import check_born_by, check_not_future, refusal
from apps.studies.services import change_films
from apps.studies.worklist import await_reading, bring_back

from . import queue
from .films import reassess_for_age
from .outages import DATABASE_OUTAGES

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
    referral: Referral = NO_REFERRAL,
    add_to: Study | None = None,
    prior: bool = False,
    sent_by: User | None = None,
) -> Receipt:
    """When it returns, the film and its rows are on disk. When it raises, send it again.

    `age` is an estimate, for want of a birth date. `add_to` stands in for the details typed.
    A refusal is a ValidationError with a code.
    """
    try:
        readers.check_bytes(file.size)
        data = file.read()
        header = readers.read_header(data)
    except readers.UnusableFile as error:
        raise refusal("file", error.message, error.fault) from error
    header = _fit_to_store(header.believable(clinic.today()))
    if add_to:
        _check_belongs(add_to, header)
        typed = add_to.patient.identity if add_to.patient else add_to.sent_identity
        taken_on, age = add_to.taken_on, add_to.films.all()[0].stated_age
    taken_on = _exposure_date(clinic, taken_on, header, typed)
    film = Film(
        clinic=clinic,
        sent_as="".join(filter(str.isprintable, file.name or ""))[-200:],
        sha256=hashlib.sha256(data).hexdigest(),
        number_key=identity.number_key(identity.combined(typed, header.identity).number),
        media_type=header.media_type,
        size=len(data),
        width=header.width,
        height=header.height,
        view=header.view,
        taken_time=header.taken_time,
        stated_age=header.age if age is None else age,
        study_uid=header.study_uid,
        series_uid=header.series_uid,
        instance_uid=header.instance_uid,
        sop_class_uid=header.sop_class_uid,
        modality=header.modality,
        is_prior=prior and not referral.is_urgent,
        sent_by=sent_by,
    )
    if first := filing.twins_of(film) and filing.OnRecord.of(film).repeat_of(film):
        if sent_by and not film.is_prior:  # Not for a watched folder, which sends old files again.
            bring_back(first)
        referrals.add_to(first, referral, sent_by)
        return Receipt(first, is_repeat=True)
    # Stored first, so that no row lacks its file, and the database isn't locked meanwhile.
    film.original.save(f"original.{header.extension}", ContentFile(data), save=False)
    try:
        receipt = _file(film, typed, header, taken_on, referral, add_to)
    except Exception as error:
        if not isinstance(error, DATABASE_OUTAGES):  # The commit may have gone through.
            film.original.delete(save=False)
        raise
    if receipt.is_repeat:
        film.original.delete(save=False)
    return receipt


@transaction.atomic
def _file(
    film: Film,
    typed: Identity,
    header: Header,
    taken_on: date,
    referral: Referral,
    add_to: Study | None,
) -> Receipt:
    take_turn(film.clinic)
    on_record = filing.OnRecord.of(film)
    if first := on_record.repeat_of(film):
        referrals.add_to(first, referral, film.sent_by)
        return Receipt(first, is_repeat=True)
    if add_to:
        as_it_was = {"pk": add_to.pk, "patient": add_to.patient, "withdrawn_because": ""}
        if not Study.objects.filter(**as_it_was).exists():
            raise refusal("file", _("The study has just been moved or withdrawn."), "study_changed")
    before = on_record.patient
    study = filing.study_for(
        film=film, on_record=on_record, typed=typed, header=header, taken_on=taken_on, add_to=add_to
    )
    is_new = study.received_at == film.received_at
    if before and study.patient and study.patient.identity != before.identity:
        was, now = vars(before.identity), vars(study.patient.identity)
        study.filled_in += [name for name in was if was[name] != now[name]]
        study.save(update_fields=["filled_in"])
        reassess_for_age(study__patient=study.patient)
    if not film.is_prior and not add_to:
        bring_back(study)
    if not is_new and (study.finding or not study.is_prior):
        await_reading(study)
    referrals.add_to(study, referral, film.sent_by, is_new=is_new)
    film.study, film.is_prior = study, study.is_prior
    film.machine = filing.machine_for(clinic=film.clinic, header=header)
    film.turn = queue.next_turn(film, urgent=study.is_urgent)
    film.save()
    if not is_new:
        change_films(study, Film.objects.filter(pk=film.pk), film.outcome)
    queue.ring_on_commit()
    audit(by=film.sent_by, action="film_received", subject=film, patient=study.patient_id)
    return Receipt(study, is_repeat=False)


def _check_belongs(study: Study, header: Header) -> None:
    if study.withdrawn_because:
        raise refusal("file", _("This study has been withdrawn."), "withdrawn")
    if header.taken_on and header.taken_on != study.taken_on:
        message = _("The film was taken on another day, %(day)s. Upload it as a study of its own.")
        raise refusal("file", message % {"day": header.taken_on}, "other_day")


def _exposure_date(clinic: Clinic, given: date | None, header: Header, typed: Identity) -> date:
    check_not_future("taken_on", given, clinic.today())
    taken_on = given or header.taken_on or clinic.today()
    check_born_by(taken_on, typed.birth_date or header.identity.birth_date)
    return taken_on


def _fit_to_store(header: Header) -> Header:
    who = header.identity
    number = who.number if len(who.number) <= 64 else ""  # Cut short, it could be another's.
    return replace(header, identity=replace(who, number=number, name=who.name[:200]))
