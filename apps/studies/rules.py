"""Checks on what people type about a patient, shared by every way of typing it."""

from datetime import date, timedelta

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from . import identity
from .filing import known_patient
from .models import Patient
from .readers import Identity


def refusal(field: str, message: str, code: str = "invalid") -> ValidationError:
    return ValidationError({field: ValidationError(message, code)})


def check_born_by(taken_on: date | None, born: date | None) -> None:
    if born and taken_on and born > taken_on:
        raise refusal("birth_date", _("The birth date is after the date of the film."))


def check_not_future(field: str, day: date | None, today: date) -> None:
    if day and day > today + timedelta(days=1):  # The sender may be in another time zone.
        raise refusal(field, _("This date is in the future."))


def check_has_number(details: Identity) -> None:
    if not identity.number_key(details.number):
        raise refusal("patient_number", _("Give the patient's record number."), "no_number")


def patient_meant(details: Identity) -> Patient | None:
    """Whom a person means, or None for someone new.

    One wrong digit is another patient, so a known number needs their name or birth date with it.
    """
    check_has_number(details)
    known = known_patient(details.number)
    if known is None:
        return None
    unconfirmed = (known.name or known.birth_date) and not identity.confirms(
        known.identity, details
    )
    if unconfirmed or identity.clash(known.identity, details):
        message = _("This number belongs to %(who)s. If that is whom you mean, give those details.")
        raise refusal("patient_number", message % {"who": described(known)}, "other_patient")
    return known


def described(patient: Patient) -> str:
    name = patient.name or _("a patient with no name")
    if patient.birth_date is None:
        return name
    return _("%(name)s, born %(day)s") % {"name": name, "day": patient.birth_date}
