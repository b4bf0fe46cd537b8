import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice
from rest_framework.throttling import UserRateThrottle

from apps.accounts import passwords
from apps.accounts.models import Clinic, MachineKey, User
from tests.conftest import PASSWORD, member
from tests.films import encoded


def token(client, user, **more):
    return client.post("/api/v1/token/", {"email": user.email, "password": PASSWORD, **more})


def refusal(response):
    return response.status_code, response.json()["reason"]


def listing(client, access):
    return client.get("/api/v1/studies/", headers={"Authorization": f"Bearer {access}"})


def test_a_refresh_token_renews_once_and_opens_nothing_itself(client, clinic):
    refresh = token(client, member(clinic)).json()["refresh"]
    assert refusal(listing(client, refresh)) == (401, "token_not_valid")
    renewed = client.post("/api/v1/token/refresh/", {"refresh": refresh}).json()
    assert listing(client, renewed["access"]).status_code == 200
    again = client.post("/api/v1/token/refresh/", {"refresh": refresh})
    assert refusal(again) == (401, "token_not_valid")
    assert client.post("/api/v1/token/refresh/", renewed).status_code == 200


def test_a_wrong_password_or_clinic_gets_no_token(client, clinic, other_clinic):
    user = member(clinic)
    assert refusal(token(client, user, password="wrong")) == (401, "wrong_login")
    assert refusal(token(client, user, clinic="lake")) == (401, "no_clinic")


def test_someone_in_two_clinics_must_name_one(client, clinic, other_clinic):
    user = member(clinic)
    member(other_clinic, email=user.email)
    assert "hill, lake" in token(client, user).json()["detail"]
    assert token(client, user, clinic="lake").status_code == 200


def test_an_admin_needs_a_code_from_a_confirmed_device(client, clinic):
    admin = member(clinic, "admin")
    device = TOTPDevice.objects.create(user=admin, confirmed=False)
    code = f"{totp(device.bin_key):06}"
    assert refusal(token(client, admin, otp=code)) == (401, "two_factor_not_set_up")
    TOTPDevice.objects.update(confirmed=True)
    assert refusal(token(client, admin)) == (401, "otp_required")
    assert listing(client, token(client, admin, otp=code).json()["access"]).status_code == 200
    assert refusal(token(client, admin, otp=code)) == (401, "wrong_otp")


def change_password(user):
    user.set_password("another long phrase")
    user.save()


@pytest.mark.parametrize(
    "change",
    [
        lambda user: user.memberships.all().delete(),
        lambda user: user.memberships.update(role="admin"),
        lambda user: User.objects.update(is_active=False),
        lambda user: Clinic.objects.update(status="suspended"),
        lambda user: Clinic.objects.update(requires_two_factor=True),
        lambda user: passwords.sign_out_everywhere(user=user),
        change_password,
    ],
    ids=["removed", "made admin", "inactive", "suspended", "two-factor", "signed out", "password"],
)
def test_a_change_to_the_account_ends_its_logins_and_tokens_at_once(client, clinic, change):
    tokens = token(client, user := member(clinic)).json()
    client.force_login(user)
    change(user)
    assert client.get("/c/hill/").status_code in (302, 404)
    assert listing(client, tokens["access"]).status_code == 401
    assert client.post("/api/v1/token/refresh/", tokens).status_code == 401


def key(client, scope):
    page = client.post("/c/hill/keys/", {"name": "Console", "scope": scope})
    return page.context["secret"], Client(
        headers={"Authorization": f"Bearer {page.context['secret']}"}
    )


def test_a_key_either_sends_or_reads_until_it_is_revoked(client, admin_of_hill, send):
    send(number="7", name="Wanjiru")
    (secret, sender), (_, reader) = key(client, "upload"), key(client, "read")
    film = {"file": SimpleUploadedFile("f", encoded(kind="JPEG")), "patient_number": "7"}
    assert refusal(reader.post("/api/v1/studies/", film)) == (403, "wrong_scope")
    film["file"].seek(0)
    sent = sender.post("/api/v1/studies/", film)
    assert (sent.status_code, sent.json().keys()) == (201, {"id", "status"})
    assert (
        reader.get(f"/api/v1/studies/{sent.json()['id']}/").json()["patient"]["name"] == "Wanjiru"
    )
    stored = MachineKey._base_manager.filter(scope="upload")
    assert secret[4:] not in str(stored.values().get())
    client.post(f"/c/hill/keys/{stored.get().pk}/revoke/")
    assert refusal(sender.post("/api/v1/studies/")) == (401, "wrong_key")
    Clinic.objects.update(status="suspended")
    assert refusal(reader.get("/api/v1/studies/")) == (401, "wrong_key")


def test_each_caller_has_a_rate_limit_of_their_own(clinic, api_as, settings, monkeypatch):
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
    monkeypatch.setattr(UserRateThrottle, "rate", "2/min", raising=False)
    busy, calm = api_as(member(clinic)), api_as(member(clinic, "clinician"))
    *_, last = (busy.get("/api/v1/studies/") for _ in range(3))
    assert (refusal(last), last["Retry-After"]) == ((429, "throttled"), "60")
    assert calm.get("/api/v1/studies/").status_code == 200


def test_an_unknown_endpoint_has_the_same_error_format(client, db):
    assert refusal(client.get("/api/v1/nothing/")) == (404, "not_found")
