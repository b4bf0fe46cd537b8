import re
import threading
from datetime import timedelta

import pytest
from captcha.models import CaptchaStore
from django.test import Client
from django.utils import timezone

from apps.accounts.models import Clinic, Invitation, User
from apps.accounts.services import create_user
from tests.conftest import PASSWORD, member, sign_in_with_both_factors, trail

NEWCOMER = {"name": "Ana", "password": PASSWORD, "password_again": PASSWORD}


def mail_sent():
    for thread in threading.enumerate():
        if thread.name == "mail":
            thread.join()


def register(client, answer=None, **fields):
    client.get("/register/")
    challenge = CaptchaStore.objects.last()
    form = {"clinic_name": "Hill", "time_zone": "UTC", "name": "Eve", "about": "Tel. 1"}
    captcha = {"captcha_0": challenge.hashkey, "captcha_1": answer or challenge.challenge}
    return client.post("/register/", {"email": "Eve@example.org"} | form | captcha | fields)


def invite(client, email="Ana@example.org", **more):
    page = client.post("/c/hill/people/", {"email": email, "role": "clinician", **more})
    return page.context["secret"] if page.status_code == 200 else None


def test_the_captcha_is_drawn_and_spoken_here_and_must_be_answered(client, db):
    picture, sound = re.findall(r'src="(/captcha/.*?)"', client.get("/register/").text)
    assert client.get(picture).getvalue().startswith(b"\x89PNG")
    assert client.get(sound).getvalue().startswith(b"RIFF")
    assert "Try these" in register(client, answer="wrong!").text
    assert not Clinic.objects.exists()


def test_a_request_admits_no_one_until_the_operator_approves(client, clinic, settings, mailoutbox):
    settings.SENDS_EMAIL = True
    operator = create_user(email="op@example.org", password=PASSWORD, operator=True)
    assert "has been sent" in register(client).text
    mail_sent()
    asked = Clinic.objects.get(status="pending")
    assert (asked.slug, User.objects.count(), mailoutbox[0].to) == ("hill-2", 1, [operator.email])

    sign_in_with_both_factors(client, operator)
    client.post("/admin/accounts/clinic/", {"action": "approve", "_selected_action": asked.pk})
    assert mailoutbox[1].to == ["eve@example.org"]
    Client().post(re.search(r"/join/\S+", mailoutbox[1].body)[0], NEWCOMER)
    joined = User.objects.get(email="eve@example.org").memberships.get()
    assert (joined.clinic, joined.role, joined.clinic.status) == (asked, "admin", "active")
    assert trail(asked) == ["clinic_status_changed", "invited", "member_added"]


def test_no_open_page_shows_whether_an_address_has_an_account(
    client, admin_of_hill, other_clinic, settings
):
    settings.SENDS_EMAIL = True
    member(other_clinic, email="known@example.org")

    def seen(email):
        pages = [
            register(Client(), email=email),
            Client().post("/sign-in/", {"username": email, "password": "wrong"}),
            Client().post("/password/", {"email": email}, follow=True),
            Client().post("/api/v1/token/", {"email": email, "password": "wrong"}),
            Client().get(invite(client, email)),
        ]
        mail_sent()
        return [re.sub(rf'{email}|value="\w{{64}}"|/join/\S+', "", page.text) for page in pages]

    assert seen("known@example.org") == seen("other@example.org")


def test_an_invitation_works_once(client, admin_of_hill):
    link = invite(client)
    assert Client().post(link, NEWCOMER, follow=True).request["PATH_INFO"] == "/c/hill/"
    assert User.objects.get(email="ana@example.org").memberships.get().role == "clinician"
    assert Client().post(link, NEWCOMER).status_code == 404


@pytest.mark.parametrize("end", ["expired", "revoked", "replaced", "sender demoted"])
def test_an_invitation_ends(client, admin_of_hill, end):
    link = invite(client)
    invitations = Invitation._base_manager.all()
    if end == "expired":
        invitations.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif end == "revoked":
        client.post(f"/c/hill/invitations/{invitations.get().pk}/revoke/")
    elif end == "replaced":
        invite(client)
    else:
        member(admin_of_hill.clinic, "admin", "second@example.org")
        client.post(f"/c/hill/people/{admin_of_hill.pk}/", {"act": "role", "role": "clinician"})
    assert Client().post(link, NEWCOMER).status_code == 404


def test_an_invitation_never_sets_a_known_accounts_password(client, admin_of_hill, other_clinic):
    known = member(other_clinic, email="ana@example.org")
    link, theirs = invite(client), Client()
    chosen = dict.fromkeys(["password", "password_again"], "the admin's own choice")
    assert "Sign in first" in Client().post(link, NEWCOMER | chosen).text
    assert "another address" in client.post(link, {"join": ""}).text
    theirs.force_login(known)
    theirs.post(link, {"join": ""})
    assert sorted(known.memberships.values_list("role", flat=True)) == ["clinician", "technician"]
    assert User.objects.get(pk=known.pk).check_password(PASSWORD)


def test_an_emailed_invitation_is_plain_text(client, admin_of_hill, settings, mailoutbox):
    settings.SENDS_EMAIL = True
    Clinic.objects.update(name="<b>Hill</b> & {{ link }}")
    invite(client, by_email="on")
    message = mailoutbox[0].message()
    assert message.get_content_type() == "text/plain"
    assert "join <b>Hill</b> & {{ link }}." in mailoutbox[0].body


def test_a_clinic_cant_lose_its_last_admin(client, admin_of_hill):
    pk, user = admin_of_hill.pk, admin_of_hill.user
    operator = Client()
    sign_in_with_both_factors(
        operator, create_user(email="op@example.org", password=PASSWORD, operator=True)
    )
    for page in [
        client.post(f"/c/hill/people/{pk}/", {"act": "remove", "role": "admin"}),
        client.post(f"/c/hill/people/{pk}/", {"act": "role", "role": "clinician"}),
        client.post(f"/admin/accounts/membership/{pk}/change/", {"role": "clinician"}),
        client.post(f"/admin/accounts/membership/{pk}/delete/", {"post": "yes"}),
        operator.post(f"/admin/accounts/user/{user.pk}/change/", {}),
    ]:
        assert "would have no admin" in page.text
    member(admin_of_hill.clinic, "admin", "second@example.org")
    client.post(f"/admin/accounts/membership/{pk}/delete/", {"post": "yes"})
    assert (user.memberships.count(), trail(admin_of_hill.clinic)[-1]) == (0, "member_removed")
