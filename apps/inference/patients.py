"""Registers patients. It lives here because a new birth date can bring a new analysis."""

from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import Clinic, User
from apps.accounts.services import audit, take_turn
from apps.studies import filing, identity, rules
from apps.studies.models import Patient, SearchTerm
from apps.studies.patient_lists import Effect, Line, Plan
from apps.studies.readers import Identity

from .films import reassess_for_age

ROWS_IN_A_TRANSACTION = 500  # So that a long list doesn't keep a film waiting


@transaction.atomic
def register(*, clinic: Clinic, details: Identity, by: User) -> Patient:
    take_turn(clinic)
    rules.check_has_number(details)
    rules.check_not_future("birth_date", details.birth_date, clinic.today())
    if known := filing.known_patient(details.number):
        message = _("This number already belongs to %(who)s.") % {"who": rules.described(known)}
        raise rules.refusal("patient_number", message, "taken")
    patient = filing.patient_for(clinic=clinic, details=details)
    audit(by=by, action="patient_registered", subject=patient, patient=patient.pk)
    return patient


def import_patients(*, clinic: Clinic, plan: Plan, by: User | None) -> int:
    """How many it added or filled in. Nothing is overwritten, so it can safely be run again."""
    changes = plan.changes
    return sum(
        _import(clinic, changes[start : start + ROWS_IN_A_TRANSACTION], by)
        for start in range(0, len(changes), ROWS_IN_A_TRANSACTION)
    )


@transaction.atomic
def _import(clinic: Clinic, lines: list[Line], by: User | None) -> int:
    take_turn(clinic)
    keys = [identity.number_key(line.details.number) for line in lines]
    taken = set(Patient.objects.filter(number_key__in=keys).values_list("number_key", flat=True))
    new, filled = [], []
    for key, line in zip(keys, lines, strict=True):
        if line.effect is Effect.NEW and key not in taken:
            new.append(Patient(clinic=clinic))
            new[-1].identity = identity.combined(Identity(), line.details)
        # A film may have registered or changed them since the plan was made.
        elif (known := filing.known_patient(key)) and not identity.clash(
            known.identity, line.details
        ):
            filled.append(filing.patient_for(clinic=clinic, details=line.details))
            reassess_for_age(study__patient=filled[-1])
    SearchTerm.add_for(Patient.objects.bulk_create(new))
    if changed := [*new, *filled]:
        ids = [patient.pk for patient in changed]
        audit(by=by, action="patients_imported", subject=changed[0], patient=None, patients=ids)
    return len(changed)
