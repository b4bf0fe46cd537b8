import pytest
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from tests.conftest import PASSWORD, member


def token(client, user, **more):
    return client.post("/api/v1/token/", {"email": user.email, "password": PASSWORD, **more})


def refusal(response):
    return response.status_code, response.json()["reason"]


def listing(client, access):
    return client.get("/api/v1/studies/", headers={"Authorization": f"Bearer {access}"})


def test_a_refresh_token_renews_and_opens_nothing_itself(client, clinic):
    refresh = token(client, member(clinic)).json()["refresh"]
    assert refusal(listing(client, refresh)) == (401, "token_not_valid")
    access = client.post("/api/v1/token/refresh/", {"refresh": refresh}).json()["access"]
    assert listing(client, access).status_code == 200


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
        lambda user: user.delete(),
        change_password,
    ],
    ids=["removed", "made admin", "deleted", "new password"],
)
def test_a_change_to_the_account_ends_its_tokens_at_once(client, clinic, change):
    tokens = token(client, user := member(clinic)).json()
    change(user)
    assert listing(client, tokens["access"]).status_code == 401
    assert client.post("/api/v1/token/refresh/", tokens).status_code == 401
