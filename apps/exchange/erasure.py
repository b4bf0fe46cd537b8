"""Erasing ends a study's deliveries, so it waits for any notice that results were wrong."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from apps.accounts.models import Membership
from apps.accounts.services import require_admin, take_turn
from apps.reports import erasure
from apps.studies.models import Patient, Study

from .models import Delivery, Destination
from .planning import UNSENT, bring_up_to_date


@transaction.atomic
def erase_patient(*, patient: Patient, number: str, by: Membership) -> None:
    theirs = Q(study__patient=patient) | Q(patient=patient) | Q(patient__merged_into=patient)
    _check_none_is_owed(theirs, by)
    erasure.erase_patient(patient=patient, number=number, by=by)


@transaction.atomic
def erase_study(*, study: Study, by: Membership) -> None:
    _check_none_is_owed(Q(study=study), by)
    erasure.erase_study(study=study, by=by)


def _check_none_is_owed(which: Q, by: Membership) -> None:
    require_admin(by)
    take_turn(by.clinic)
    destinations = list(Destination.objects.all())
    # A correction made a moment ago has no retraction yet.
    for study_id in set(Delivery.objects.filter(which).values_list("study", flat=True)):
        bring_up_to_date(study_id, destinations)
    owed = Delivery.objects.filter(which, kind=Delivery.Kind.RETRACTION, state__in=UNSENT).first()
    if owed:
        message = _(
            "%s has still to be told to disregard results that it was sent. Erase once that notice "
            "is delivered, or remove the connection."
        )
        raise ValidationError(message % owed.destination, "retraction_owed")
