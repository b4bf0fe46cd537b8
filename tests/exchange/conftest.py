from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from pydicom.uid import generate_uid

from apps.accounts import keys
from apps.exchange import planning, sending
from apps.exchange.models import AllowedHost, Delivery, Destination, Device
from apps.studies.readers import Identity
from tests import films
from tests.conftest import member
from tests.exchange.peers import Hook, Pacs, Records

PEERS = {"pacs": Pacs, "hl7": Records, "webhook": Hook}
MARIA = {
    "PatientID": "A-17",
    "PatientName": "Lopez^Maria",
    "PatientBirthDate": "19800201",
    "PatientSex": "F",
    "AccessionNumber": "ORDER7",
    "StudyDate": "20240305",
}
JOHN = Identity("B-2", "Okoro, John")


def film(pixels=None, **tags):
    """Maria's, in a study of its own."""
    uids = {"StudyInstanceUID": generate_uid(), "SeriesInstanceUID": generate_uid()}
    return films.dicom(pixels, **(MARIA | uids | tags))


def destination(clinic, kind, port, authority="", **settings):
    host = AllowedHost.objects.create(
        clinic=clinic, name="127.0.0.1", port=port, uses_tls=bool(authority), authority=authority
    )
    settings = {"name": f"Our {kind}", "called_title": "ARCHIVE"} | settings
    return Destination.objects.create(clinic=clinic, kind=kind, host=host, **settings)


@pytest.fixture
def connect(clinic, in_clinic):
    """Starts a peer, and makes it a destination of the clinic."""
    started = []

    def connect(kind, tls=None, **settings):
        started.append(peer := PEERS[kind](tls=tls))
        peer.destination = destination(clinic, kind, peer.port, **settings)
        return peer

    yield connect
    for peer in started:
        peer.stop()


def deliver():
    """Does the chores' job here."""
    planning.catch_up()
    for to in Destination.objects.all():
        sending.drain(to)


def a_day_passes():
    Delivery.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def states():
    return list(Delivery.objects.values_list("kind", "state"))


@pytest.fixture
def with_key(clinic, in_clinic):
    """Gives a client with a machine's key."""
    admin = member(clinic, "admin", "keys@hill.example").memberships.get()

    def with_key(scope):
        key = keys.make(name="A machine", scope=scope, by=admin)
        return Client(headers={"Authorization": f"Bearer {key}"})

    return with_key


def device(clinic, title="CONSOLE", **more):
    fields = {"name": "Room 1", "address": "192.0.2.7", "is_approved": True} | more
    return Device.objects.create(clinic=clinic, calling_title=title, **fields)
