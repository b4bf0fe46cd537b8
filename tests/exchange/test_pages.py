from io import BytesIO

import pydicom
import pytest

from apps.accounts.models import AuditEntry
from apps.exchange.models import Delivery
from apps.reports import corrections
from tests.conftest import member, sign, work
from tests.exchange.conftest import JOHN, deliver, film, states


@pytest.fixture
def browser(client, clinic, in_clinic):
    client.force_login(member(clinic))
    return client


def test_a_failed_delivery_shows_on_its_study_and_the_worklist_until_it_is_retried(
    browser, connect, send
):
    hook = connect("webhook", name="Ward <b>")
    hook.mood = "refusing"
    work(study := send(film()))
    deliver()
    Delivery.objects.update(state="failed")
    page = browser.get(f"/c/hill/studies/{study.pk}/").text
    assert all(said in page for said in ("Ward &lt;b&gt;", "Not delivered", "It refused. HTTP 403"))
    assert "1 result has not reached another system." in browser.get("/c/hill/").text
    assert "HTTP 403" in browser.get("/c/hill/connections/").text
    hook.mood = "well"
    browser.post(f"/c/hill/deliveries/{Delivery.objects.get().pk}/retry/")
    assert "hx-get" in browser.get(f"/c/hill/studies/{study.pk}/deliveries/").text
    deliver()
    live = browser.get(f"/c/hill/studies/{study.pk}/deliveries/").text
    assert ("Delivered" in live, "hx-get" in live) == (True, False)
    assert "not reached" not in browser.get("/c/hill/").text


def test_a_delivery_that_keeps_failing_is_noticed_in_its_own_clinic_alone(
    browser, connect, send, other_clinic
):
    connect("webhook")
    work(send(film()))
    for attempts, is_noticed in [(4, False), (5, True)]:
        Delivery.objects.update(attempts=attempts)
        assert ("not reached" in browser.get("/c/hill/").text) is is_noticed
    browser.force_login(member(other_clinic))
    assert "not reached" not in browser.get("/c/lake/").text
    browser.post("/c/lake/connections/")
    assert Delivery.objects.get().attempts == 5


def test_the_api_lists_and_retries_deliveries(connect, send, api_as, by):
    connect("webhook")
    work(study := send(film()))
    Delivery.objects.update(state="failed")
    api = api_as(by.user)
    (listed,) = api.get(f"/api/v1/studies/{study.pk}/deliveries/").json()
    assert (listed["destination"], listed["state"]) == ("Our webhook", "failed")
    assert api.post(f"/api/v1/deliveries/{listed['id']}/retry/").json()["state"] == "waiting"
    assert states() == [("film.analysed", "waiting")]


@pytest.mark.thorough
def test_the_downloads_are_the_objects_that_a_pacs_gets(browser, connect, send, by, api_as):
    pacs = connect("pacs")
    work(study := send(film()))
    paths = [f"films/{study.films.get().pk}/result.dcm", f"studies/{study.pk}/report.dcm"]
    assert browser.get(f"/c/hill/{paths[1]}").status_code == 404
    sign(study, by), deliver()
    for client, prefix in [(browser, "/c/hill/"), (api_as(by.user), "/api/v1/")]:
        got = [pydicom.dcmread(BytesIO(client.get(prefix + path).getvalue())) for path in paths]
        for dataset, sent in zip(got, pacs.received, strict=True):
            assert [element.value for element in dataset] == [element.value for element in sent]
    assert AuditEntry.objects.filter(action="dicom_downloaded").count() == 4
    corrections.move(study=study, details=JOHN, by=by)
    assert "names another patient" in browser.get(f"/c/hill/{paths[0]}", follow=True).text
    assert client.get(f"/api/v1/{paths[0]}").json()["reason"] == "other_patient"
