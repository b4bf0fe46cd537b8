from datetime import date

import pytest
from django.apps import apps
from django_scopes import ScopeError

from apps.accounts.models import ClinicOwned
from apps.accounts.services import working_in
from apps.studies.models import Patient, Study

OWNED = [model for model in apps.get_models() if issubclass(model, ClinicOwned)]


@pytest.mark.parametrize("model", OWNED)
def test_a_query_outside_a_clinic_fails(db, model):
    with pytest.raises(ScopeError):
        model.objects.count()


def test_one_number_is_two_patients_in_two_clinics(send, other_clinic):
    here, there = send(number="7", name="Ana"), send(number="7", name="Bo", to=other_clinic)
    assert here.patient != there.patient
    with working_in(other_clinic):
        assert list(Patient.objects.all()) == [there.patient]


def test_a_study_cant_be_saved_under_another_clinics_patient(send, other_clinic):
    study = Study(clinic=other_clinic, patient=send(number="7").patient, taken_on=date(2024, 1, 1))
    with pytest.raises(ValueError, match="another clinic's patient"):
        study.save()
