from datetime import timedelta

import pytest
from django.utils import timezone

from apps.exchange import devices
from apps.exchange.dicom.receiving import receive
from apps.exchange.models import Arrival, Delivery, Stranger
from apps.reports import erasure
from tests.conftest import member, work
from tests.exchange.conftest import deliver, device, film

pytestmark = pytest.mark.usefixtures("in_clinic")


def arrive(sender, data):
    answer = receive(clinic=sender.clinic, data=data)
    devices.log(device=sender, sop_class_uid="1.2.840.10008.5.1.4.1.1.1", answer=answer)
    return answer.study


def test_a_silent_device_raises_one_email_and_a_notice_until_it_sends_a_film(
    clinic, client, settings, mailoutbox
):
    settings.SENDS_EMAIL = True
    member(clinic, "admin"), client.force_login(member(clinic))
    now = timezone.now()
    device(clinic, "BUSY", name="Room 2", last_film_at=now - timedelta(hours=71))
    device(clinic, "SPARE", name="Room 3", created_at=now - timedelta(days=9), silent_after=None)
    quiet = device(clinic, name="Room <1>", last_film_at=now - timedelta(hours=73))
    devices.answer_call(Stranger(**quiet.caller))
    arrive(quiet, film(Modality="CT"))
    devices.watch(), devices.watch()
    (email,) = mailoutbox
    assert (email.to, email.body.count("has sent no film")) == (["admin@hill.example"], 1)
    assert "Room <1> has sent no film" in email.body
    assert "Room &lt;1&gt; has sent no film" in client.get("/c/hill/").text
    arrive(quiet, film())
    assert "has sent no film" not in client.get("/c/hill/").text


def test_the_log_shows_what_was_refused_and_is_cleared_after_90_days(clinic, client):
    client.force_login(member(clinic))
    console, other = device(clinic), device(clinic, "OTHER")
    arrive(console, film(Modality="CT"))
    assert "a CT image, not a radiograph" in client.get("/c/hill/connections/").text
    assert "a CT image" not in client.get(f"/c/hill/connections/?device={other.pk}").text
    Arrival.objects.update(at=timezone.now() - timedelta(days=91))
    devices.watch()
    assert not Arrival.objects.exists()


def test_only_the_latest_strangers_are_kept(monkeypatch):
    monkeypatch.setattr(devices, "MOST_STRANGERS", 2)
    for title in "ABAC":
        assert devices.answer_call(Stranger(calling_title=title, address="192.0.2.7")) is None
    assert list(Stranger.objects.values_list("calling_title", "calls")) == [("C", 1), ("A", 2)]


@pytest.mark.thorough
def test_erasing_a_patient_leaves_no_trace_of_them_here(clinic, connect):
    connect("pacs")
    work(study := arrive(device(clinic), film()))
    deliver()
    admin = member(clinic, "admin").memberships.get()
    erasure.erase_patient(patient=study.patient, number="A-17", by=admin)
    assert Arrival.objects.count() == Delivery.objects.count() == 0
