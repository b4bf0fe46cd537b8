import pytest

from apps.inference import chores
from apps.reports.alerts import send_alerts
from tests.conftest import member, studies_of


@pytest.fixture(autouse=True)
def alerting(clinic, settings):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://xray.example"
    clinic.name, clinic.alert_after = "Hill <b> & Dale", 30
    clinic.save()
    member(clinic, "admin"), member(clinic, "clinician")


def test_admins_hear_once_of_a_waiting_high_and_nothing_of_the_patient(clinic, mailoutbox):
    studies_of(clinic, ("HIGH", 29), ("MEDIUM", 90), ("HIGH", 90, {"unread_since": None}))
    send_alerts()
    assert mailoutbox == []
    (study,) = studies_of(clinic, ("HIGH", 31))
    send_alerts()
    send_alerts()
    (email,) = mailoutbox
    assert email.to == ["admin@hill.example"]
    assert email.body.split("\n\n") == [
        "HIGH studies at Hill <b> & Dale that have waited more than 30 minutes: 1",
        "https://xray.example/c/hill/",
    ]
    assert study.patient.number not in email.message().as_string()


def test_an_alert_that_cant_be_sent_is_tried_again(clinic, settings, mailoutbox, closed_port):
    studies_of(clinic, ("HIGH", 31))
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", closed_port
    send_alerts()
    settings.EMAIL_BACKEND = working
    send_alerts()
    assert len(mailoutbox) == 1


def test_a_chore_runs_once_in_its_interval_whoever_asks(clinic, mailoutbox):
    for _ in range(2):
        studies_of(clinic, ("HIGH", 31))
        chores.run_if_due("apps.reports.alerts.send_alerts", 30)
    assert len(mailoutbox) == 1
