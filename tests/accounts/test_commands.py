from io import StringIO

import pytest
from django.core.management import CommandError
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts import joining, members
from apps.accounts.models import Clinic, Membership, User
from tests.conftest import PASSWORD, command, member, sign_in, trail


@pytest.fixture
def adduser(monkeypatch):
    def adduser(email, slug="hill", password=PASSWORD):
        monkeypatch.setattr("sys.stdin", StringIO(password + "\r\n"))
        return command("adduser", email, "--clinic", slug, "--role=clinician", "--password-stdin")

    return adduser


def test_createclinic_makes_an_active_clinic(db):
    command("createclinic", "Clínica Norte", "--slug", "norte")
    assert Clinic.objects.values_list("name", "status").get() == ("Clínica Norte", "active")


@pytest.mark.parametrize(("slug", "message"), [("hill", "already exists"), ("a b/c", "slug")])
def test_createclinic_refuses_a_taken_or_malformed_slug(clinic, slug, message):
    with pytest.raises(CommandError, match=message):
        command("createclinic", "Another", "--slug", slug)


def test_a_new_member_signs_in_with_their_address_in_any_case(clinic, adduser, client):
    adduser("Ana@Example.org")
    assert sign_in(client, "ANA@example.ORG") == "/c/hill/"


def test_joining_a_second_clinic_leaves_the_password_alone(other_clinic, adduser):
    adduser("ana@example.org")
    assert "keep its password" in adduser("ana@example.org", "lake", "something else entirely")
    user = User.objects.get()
    assert (user.check_password(PASSWORD), user.memberships.count()) == (True, 2)


@pytest.mark.parametrize("link", ["invitation", "reset"])
def test_an_account_that_an_admin_could_have_claimed_needs_its_password(
    other_clinic, admin_of_hill, in_clinic, adduser, link
):
    if link == "invitation":
        invited = joining.invite(email="ana@example.org", role="clinician", by=admin_of_hill)
        joining.accept_as_newcomer(invitation=invited.invitation, name="Ana", password=PASSWORD)
    else:
        adduser("ana@example.org")
        members.reset_link(member=Membership.objects.get(role="clinician"), by=admin_of_hill)
    with pytest.raises(CommandError, match="may be someone else's"):
        adduser("ana@example.org", "lake", "something else entirely")
    assert not other_clinic.memberships.exists()
    adduser("ana@example.org", "lake", PASSWORD)
    assert other_clinic.memberships.get().user.email == "ana@example.org"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ana@example.org", "nowhere"], "There are: hill"),
        (["ana@example.org", "hill", "short"], "too short"),
        (["not an address"], "valid email"),
    ],
)
def test_adduser_names_what_is_wrong_and_makes_nothing(clinic, adduser, arguments, message):
    with pytest.raises(CommandError, match=message):
        adduser(*arguments)
    assert not User.objects.exists()


def test_resettwofactor_forgets_one_persons_device(clinic):
    lost, kept = member(clinic, "admin"), member(clinic, "clinician")
    TOTPDevice.objects.bulk_create([TOTPDevice(user=lost), TOTPDevice(user=kept)])
    command("resettwofactor", lost.email.upper())
    assert TOTPDevice.objects.get().user == kept
    assert trail(clinic)[-1] == "two_factor_reset"
