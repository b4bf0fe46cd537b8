import pytest
from django.test import Client

from apps.accounts.models import AuditEntry
from apps.accounts.services import create_user
from apps.exchange import devices
from apps.exchange.models import AllowedHost, Destination, Device, Stranger
from tests.conftest import PASSWORD, member, sign_in_with_both_factors, work
from tests.exchange.conftest import deliver, destination, device, film

pytestmark = pytest.mark.usefixtures("in_clinic")
CONSOLE = {"calling_title": "CONSOLE", "called_title": "PULMOSCAN", "address": "192.0.2.7"}
WEBHOOK = {"name": "Ward", "kind": "webhook", "path": "/in", "calling_title": "PULMOSCAN"}


def browser_of(user):
    sign_in_with_both_factors(client := Client(), user)
    return lambda path, /, **data: (client.post if data else client.get)(
        f"/admin/exchange/{path}", data, follow=True
    )


@pytest.fixture
def admin(clinic):
    return browser_of(member(clinic, "admin"))


@pytest.fixture
def operator(clinic):
    return browser_of(create_user(email="op@example.org", password=PASSWORD, operator=True))


def test_the_operator_approves_a_rejected_caller_for_one_clinic(operator, clinic, other_clinic):
    devices.answer_call(Stranger(**CONSOLE))
    operator(f"stranger/{Stranger.objects.get().pk}/change/", clinic=clinic.pk, name="Room 1")
    assert devices.answer_call(Stranger(**CONSOLE)).clinic == clinic
    assert not Stranger.objects.exists()
    assert AuditEntry.objects.filter(action="connection_changed").exists()
    again = operator("device/add/", owner=other_clinic.pk, name="X", is_approved="on", **CONSOLE)
    assert "at Hill Clinic" in again.context["adminform"].form.non_field_errors()[0]


def test_an_admin_cant_approve_a_device_or_keep_approval_for_another_caller(
    admin, clinic, other_clinic
):
    admin("device/add/", owner=other_clinic.pk, name="Theirs", **CONSOLE)
    admin("device/add/", owner=clinic.pk, name="Room 1", is_approved="on", **CONSOLE)
    (added,) = Device._base_manager.all()
    assert (added.clinic, added.is_approved) == (clinic, False)
    Device.objects.update(is_approved=True)
    admin(f"device/{added.pk}/change/", name="Room 9", **CONSOLE)
    assert devices.approved(added).name == "Room 9"
    admin(f"device/{added.pk}/change/", name="Room 9", **CONSOLE | {"address": "192.0.2.8"})
    assert not Device.objects.get().is_approved


def test_an_admin_chooses_only_among_the_hosts_allowed_for_their_clinic(
    admin, operator, clinic, other_clinic
):
    for port, owner, allowed in [(1, clinic, "on"), (2, other_clinic, "on"), (3, clinic, "")]:
        operator("allowedhost/add/", owner=owner.pk, name="a.test", port=port, is_allowed=allowed)
    assert admin("allowedhost/add/", owner=clinic.pk, name="b.test", port=4).status_code == 403
    for host in AllowedHost._base_manager.all():
        admin("destination/add/", host=host.pk, **WEBHOOK)
    (added,) = Destination._base_manager.all()
    assert (added.clinic, str(added.host), AllowedHost._base_manager.count()) == (
        clinic,
        "a.test:1",
        3,
    )
    assert added.secret in admin(f"destination/{added.pk}/change/").text


@pytest.mark.parametrize(
    ("field", "value"), [("name", "https://a.test/x"), ("port", 70000), ("authority", "nonsense")]
)
def test_a_host_is_checked(operator, clinic, field, value):
    given = {"owner": clinic.pk, "name": "a.test", "port": 1, field: value}
    assert list(operator("allowedhost/add/", **given).context["adminform"].form.errors) == [field]


@pytest.mark.parametrize("kind", ["pacs", "hl7", "webhook"])
@pytest.mark.thorough
def test_a_destination_is_changed_tested_and_removed(admin, connect, send, kind):
    peer = connect(kind)
    to = peer.destination
    page = f"destination/{to.pk}/"
    admin(f"{page}change/", host=to.host_id, called_title="ARCHIVE", **WEBHOOK)
    assert "Ward answered." in admin(f"{page}test/", go=1).text
    peer.stop()
    assert "t be reached" in admin(f"{page}test/", go=1).text
    work(send(film())), deliver()
    if waiting := to.deliveries.first():
        admin("delivery/", action="retry", _selected_action=waiting.pk)
        assert (waiting.attempts, to.deliveries.get().attempts) == (1, 0)
    admin(f"{page}delete/", post="yes")
    assert not Destination.objects.exists()


def test_an_admin_sees_nothing_of_another_clinics_connections(admin, other_clinic, closed_port):
    device(other_clinic, name="Their console")
    theirs = destination(other_clinic, "webhook", closed_port, name="Their hook")
    for page in ("device/", "destination/", "destination/add/", "device/add/"):
        assert not any(word in admin(page).text for word in ("Their", "Lake"))
    assert admin(f"destination/{theirs.pk}/test/", go=1).status_code == 404
