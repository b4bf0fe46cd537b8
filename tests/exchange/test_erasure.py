import pytest

from apps.reports import corrections
from apps.studies.models import Patient, Study
from tests.conftest import work
from tests.exchange.conftest import JOHN, deliver, film


@pytest.fixture
def sent(connect, send):
    """A PACS, and a study whose result it has."""
    pacs = connect("pacs")
    work(study := send(film()))
    deliver()
    return pacs, study


def test_a_withdrawn_study_is_erased_only_after_its_retraction(sent, client, admin_of_hill):
    pacs, study = sent
    corrections.withdraw(study=study, reason="A test film", by=admin_of_hill)
    erase = f"/c/hill/studies/{study.pk}/erase/"
    assert "Our pacs has still to be told" in client.post(erase, {"sure": ""}).text
    deliver()
    assert len(pacs.received) == 2
    client.post(erase, {"sure": ""})
    assert not Study.objects.exists()


def test_the_patient_who_had_anothers_result_is_erased_only_after_its_retraction(
    sent, admin_of_hill, api_as
):
    (pacs, study), api = sent, api_as(admin_of_hill.user)
    erase = f"/api/v1/patients/{study.patient_id}/erase/", {"number": "A-17"}
    corrections.move(study=study, details=JOHN, by=admin_of_hill)
    assert api.post(*erase).json()["reason"] == "retraction_owed"
    deliver()
    assert (len(pacs.received), api.post(*erase).status_code) == (2, 204)
    assert Patient.objects.get().number == JOHN.number
