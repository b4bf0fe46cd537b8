import re
import time

import pytest
from django.test import Client
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts.models import Clinic
from tests.accounts.test_joining import mail_sent
from tests.conftest import PASSWORD, command, member, sign_in, trail

NEW = "another long phrase"


def reset(link):
    client = Client()
    address = client.get(link).get("Location", link)
    client.post(address, {"password": NEW, "password_again": NEW})
    return client


def enrol(client):
    client.get("/two-factor/")
    code = totp(TOTPDevice.objects.get(confirmed=False).bin_key)
    return client.post("/two-factor/", {"code": f"{code:06}"}).context["codes"]


def test_wrong_passwords_lock_out_one_account_from_one_address(clinic):
    victim, colleague = member(clinic), member(clinic, "clinician")
    stranger = {"REMOTE_ADDR": "203.0.113.9"}
    for email in [victim.email, victim.email.upper(), f" {victim.email}"]:
        sign_in(Client(**stranger), email, "wrong")
    login = {"email": victim.email, "password": "wrong"}
    codes = [Client(**stranger).post("/api/v1/token/", login).status_code for _ in range(2)]
    assert codes == [401, 429]
    right = Client(**stranger).post("/api/v1/token/", login | {"password": PASSWORD})
    assert right.json()["reason"] == "locked_out"
    assert sign_in(Client(**stranger), victim.email) == "/sign-in/"
    assert (
        sign_in(Client(**stranger), colleague.email)
        == sign_in(Client(), victim.email)
        == "/c/hill/"
    )


def test_after_a_wrong_code_even_the_right_one_must_wait(client, clinic):
    device = TOTPDevice.objects.create(user=(user := member(clinic)), throttling_failure_count=5)
    assert sign_in(client, user.email) == "/two-factor/"
    for code in ("000000", f"{totp(device.bin_key):06}"):
        assert "wrong or already used" in client.post("/two-factor/", {"code": code}).text
    assert "signed_in" not in trail(clinic)


def test_anyone_can_enrol_and_each_recovery_code_works_once(client, clinic):
    user, elsewhere = member(clinic), Client()
    sign_in(client, user.email), sign_in(elsewhere, user.email)
    code, *others = enrol(client)
    assert (len(others), client.get("/c/hill/").status_code) == (9, 200)
    assert elsewhere.get("/c/hill/").url.startswith("/sign-in/")
    for expected in (302, 200):
        assert sign_in(lost := Client(), user.email) == "/two-factor/"
        assert lost.post("/two-factor/", {"code": code.upper()}).status_code == expected
    assert trail(clinic)[1:] == ["signed_in", "signed_in", "two_factor_enrolled", "signed_in"]


def test_a_qr_code_seen_in_one_login_is_not_the_one_in_the_next(clinic):
    admin, keys = member(clinic, "admin"), set()
    for client in (Client(), Client()):
        sign_in(client, admin.email)
        keys |= {client.get("/two-factor/").context["key"] for _ in range(2)}
    assert len(keys) == 2


def test_changing_two_factor_takes_the_password_and_a_clinic_can_require_it(client, clinic):
    sign_in(client, member(clinic).email)
    first, page = enrol(client), "/account/two-factor/"
    assert "not your password" in client.post(page, {"old_password": "wrong", "off": ""}).text
    client.post(page, {"old_password": PASSWORD, "replace": ""})
    assert not set(first) & set(enrol(client))
    Clinic.objects.update(requires_two_factor=True)
    assert "requires two-factor" in client.post(page, {"old_password": PASSWORD, "off": ""}).text
    assert sign_in(Client(), member(clinic, "clinician").email) == "/two-factor/"
    Clinic.objects.update(requires_two_factor=False)
    client.post(page, {"old_password": PASSWORD, "off": ""})
    assert not TOTPDevice.objects.filter(confirmed=True).exists()


def test_a_reset_by_email_works_once_and_skips_no_code(client, clinic, settings, mailoutbox):
    settings.SENDS_EMAIL = True
    TOTPDevice.objects.create(user=(user := member(clinic)))
    client.post("/password/", {"email": user.email.upper()})
    mail_sent()
    link = re.search(r"http\S+", mailoutbox[0].body)[0]
    assert reset(link).get("/c/hill/").url.startswith("/sign-in/")
    assert "has been used" in client.get(link).text
    assert sign_in(client, user.email, NEW) == "/two-factor/"


def test_with_no_mail_server_a_command_or_the_admin_makes_the_link(client, admin_of_hill, by):
    technician = member(by.clinic)
    reset(re.search(r"http\S+", command("resetpassword", technician.email))[0])
    page = client.post(f"/c/hill/people/{by.pk}/", {"act": "reset-password", "role": by.role})
    reset(page.context["secret"])
    assert {sign_in(Client(), user.email, NEW) for user in (technician, by.user)} == {"/c/hill/"}


@pytest.mark.parametrize("act", ["reset-password", "reset-two-factor"])
def test_an_admin_cant_reset_someone_who_works_elsewhere_too(
    client, admin_of_hill, by, other_clinic, act
):
    page = f"/c/hill/people/{by.pk}/"
    earlier = client.post(page, {"act": "reset-password", "role": by.role}).context["secret"]
    member(other_clinic, email=by.user.email)
    assert "this clinic&#x27;s alone" in client.post(page, {"act": act, "role": by.role}).text
    reset(earlier)
    assert sign_in(Client(), by.user.email) == "/"


@pytest.mark.parametrize(
    ("page", "form", "stays"),
    [
        ("sign-out-everywhere", {}, False),
        ("password", {"old_password": PASSWORD, "password": NEW, "password_again": NEW}, True),
    ],
)
def test_other_logins_can_be_ended(client, clinic, page, form, stays):
    user, elsewhere = member(clinic), Client()
    sign_in(client, user.email), sign_in(elsewhere, user.email)
    client.post(f"/account/{page}/", form)
    assert [each.get("/c/hill/").status_code == 200 for each in (client, elsewhere)] == [
        stays,
        False,
    ]


@pytest.mark.parametrize(("headers", "status"), [({}, 200), ({"X-Live": "1"}, 302)])
def test_live_updates_dont_keep_an_idle_login_awake(client, clinic, monkeypatch, headers, status):
    sign_in(client, member(clinic).email)
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 20 * 60)
    assert client.get("/c/hill/", headers=headers).status_code == 200
    monkeypatch.setattr(time, "time", lambda: start + 40 * 60)
    assert client.get("/c/hill/").status_code == status


def test_a_link_dies_when_the_admin_who_made_it_leaves(client, admin_of_hill, by):
    page = client.post(f"/c/hill/people/{by.pk}/", {"act": "reset-password", "role": by.role})
    admin_of_hill.delete()
    reset(page.context["secret"])
    assert sign_in(Client(), by.user.email) == "/c/hill/"
