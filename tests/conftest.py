import shutil
import socket
from datetime import timedelta
from io import BytesIO, StringIO
from pathlib import Path
from uuid import uuid4

import pytest
from django.core.files import File
from django.core.management import call_command
from django.test import Client
from django.utils import timezone, translation
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice
from django_scopes import scopes_disabled

from apps.accounts import services as accounts
from apps.accounts import twofactor
from apps.accounts.models import AuditEntry
from apps.inference import registry, tasks
from apps.inference.engine.assessor import Assessor
from apps.inference.engine.bundle import load_bundle
from apps.inference.services import receive_film
from apps.reports import signing
from apps.reports.current import CurrentReport, studies_with_reports
from apps.studies.models import Film, Patient, Study
from apps.studies.readers import Identity
from tests import films

ROOT = Path(__file__).parents[1]
PASSWORD = "correct horse battery"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail where a test would skip")


@pytest.fixture(scope="session")
def shared(request):
    """Public films that can't be committed. docs/development.md describes the folder."""
    folder = ROOT.parent / "shared"
    if not (folder / "films" / "labels.csv").exists():
        stop = pytest.fail if request.config.getoption("--no-skips") else pytest.skip
        stop("needs the public films in ../shared, which aren't part of the repository")
    return folder


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        registry.install_shipped()


@pytest.fixture(scope="session")
def assessor():
    return Assessor.on_all_cores(load_bundle())


@pytest.fixture(autouse=True)
def in_english():
    """A request leaves its language active in the thread."""
    yield
    translation.deactivate()


@pytest.fixture
def clinic(db, settings):
    shutil.rmtree(settings.MEDIA_ROOT / "clinics", ignore_errors=True)
    return accounts.create_clinic(name="Hill Clinic", slug="hill", time_zone="Africa/Nairobi")


@pytest.fixture
def other_clinic(clinic):
    return accounts.create_clinic(name="Lake Clinic", slug="lake")


@pytest.fixture
def in_clinic(clinic):
    with accounts.working_in(clinic):
        yield


@pytest.fixture
def stored_files(settings):
    """Lists every clinic's files."""
    return lambda: [p for p in (settings.MEDIA_ROOT / "clinics").rglob("*") if p.is_file()]


@pytest.fixture
def send(clinic):
    """Gives a film to intake, and returns its study."""

    def send(data=None, *, to=clinic, **details):
        typed = Identity(
            **{name: details.pop(name) for name in vars(Identity()) if name in details}
        )
        with accounts.working_in(to):
            file = File(BytesIO(films.encoded() if data is None else data))
            return receive_film(clinic=to, file=file, typed=typed, **details).study

    return send


@pytest.fixture
def by(clinic):
    """A clinician's membership."""
    return member(clinic, "clinician").memberships.get()


@pytest.fixture
def admin_of_hill(clinic, client):
    """An admin's membership. `client` is signed in as them."""
    sign_in_with_both_factors(client, user := member(clinic, "admin"))
    return user.memberships.get()


@pytest.fixture
def api_as():
    """Gives a client with a token for the user, who has passed two-factor if they need to."""

    def api_as(user, clinic=""):
        device = twofactor.is_required(user) and TOTPDevice.objects.get_or_create(user=user)[0]
        TOTPDevice.objects.update(last_t=-1)
        otp = f"{totp(device.bin_key):06}" if device else ""
        login = {"email": user.email, "password": PASSWORD, "otp": otp, "clinic": clinic}
        access = Client().post("/api/v1/token/", login).json()["access"]
        return Client(headers={"Authorization": f"Bearer {access}"})

    return api_as


@pytest.fixture
def closed_port():
    """Ours, and not listening."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def revision(study):
    return CurrentReport.of(studies_with_reports().get(pk=study.pk)).revision


def sign(study, by, finding="no_pneumonia", language="", **text):
    reading = signing.Reading(finding, **text)
    report = signing.sign(
        study=study, reading=reading, revision=revision(study), by=by, language=language
    )
    study.refresh_from_db()
    return report


def amend(study, by, text="A correction.", **more):
    addendum = signing.amend(study=study, text=text, revision=revision(study), by=by, **more)
    study.refresh_from_db()
    return addendum


def studies_of(clinic, *rows):
    """Rows alone, for tests of lists. Each is a tier or a status, its age in minutes, and more."""
    made = []
    for outcome, minutes, *more in rows:
        since, number = timezone.now() - timedelta(minutes=minutes), uuid4().hex[:8]
        tier = {"status": "assessed", "tier": outcome, "score": 0.5}
        fields = {"received_at": since, "unread_since": since, "taken_on": since.date()}
        fields |= (tier if outcome.isupper() else {"status": outcome}) | dict(*more)
        patient = Patient.objects.create(clinic=clinic, number=number, name=f"Patient {number}")
        made.append(Study.objects.create(clinic=clinic, patient=patient, **fields))
    return made


def work(*studies):
    """Does a worker's job here, with the real model, and brings these studies up to date."""
    with scopes_disabled():
        for _ in Film.objects.filter(status="queued"):
            tasks.analyse_next()
        for study in studies:
            study.refresh_from_db()


def member(clinic, role="technician", email=None):
    email = email or f"{role}@{clinic.slug}.example"
    return accounts.add_member(clinic=clinic, email=email, role=role, password=PASSWORD)[0].user


def sign_in_with_both_factors(client, user):
    client.force_login(user)
    session = client.session
    session["otp_device_id"] = TOTPDevice.objects.get_or_create(user=user)[0].persistent_id
    session.save()


def sign_in(client, email, password=PASSWORD, **request):
    """Where it leads."""
    login = {"username": email, "password": password}
    return client.post("/sign-in/", login, follow=True, **request).request["PATH_INFO"]


def trail(clinic):
    """None is the server's own."""
    return list(AuditEntry._base_manager.filter(clinic=clinic).values_list("action", flat=True))


def command(*arguments):
    output = StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()
