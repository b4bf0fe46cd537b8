import re
import time

import pytest
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts import services
from apps.accounts.models import Clinic, User
from tests.conftest import PASSWORD, member, sign_in_with_both_factors, studies_of

FORM = {
    "clinic_name": "診療所",
    "time_zone": "Asia/Tokyo",
    "name": "Ana",
    "email": "Ana@example.org",
    "password": PASSWORD,
    "password_again": PASSWORD,
}


def test_the_setup_link_makes_the_operator_and_the_clinic_once(client, db):
    link = f"/setup/{services.setup_token()}/"
    assert client.post(link, FORM, follow=True).request["PATH_INFO"] == "/two-factor/"
    operator = User.objects.get(email="ana@example.org", is_superuser=True)
    assert operator.memberships.values_list("role", "clinic__slug").get() == ("admin", "clinic")
    assert client.post(link, FORM | {"email": "eve@example.org"}).status_code == 404
    assert User.objects.count() == 1


def test_a_guessed_or_old_setup_link_is_closed(client, db, monkeypatch):
    token, now = services.setup_token(), time.time()
    assert client.get(f"/setup/{token}x/").status_code == 404
    monkeypatch.setattr(time, "time", lambda: now + 25 * 3600)
    assert client.get(f"/setup/{token}/").status_code == 404


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"password_again": "other"}, "passwords differ"),
        ({"password": "password", "password_again": "password"}, "too common"),
        ({"email": "technician@hill.example"}, "already exists"),
    ],
)
def test_a_mistake_in_setup_makes_nothing(client, clinic, change, message):
    member(clinic)
    assert message in client.post(f"/setup/{services.setup_token()}/", FORM | change).text
    assert (Clinic.objects.count(), User.objects.count()) == (1, 1)


def test_a_technician_signs_in_with_a_password_alone(client, clinic):
    login = {"username": member(clinic).email.upper(), "password": PASSWORD}
    assert "match an account" in client.post("/sign-in/", login | {"password": "wrong"}).text
    assert client.post("/sign-in/", login, follow=True).request["PATH_INFO"] == "/c/hill/"


def test_an_admin_enrols_and_a_code_works_once(client, clinic):
    admin = member(clinic, "admin")
    client.force_login(admin)
    assert "QR code" in client.get("/c/hill/", follow=True).text
    code = {"code": f"{totp(TOTPDevice.objects.get().bin_key):06}"}
    assert client.post("/two-factor/?next=//elsewhere.example", code).context["onward"] == "/"
    assert client.get("/c/hill/").status_code == 200

    client.post("/sign-out/")
    admin.refresh_from_db()
    client.force_login(admin)
    again = client.post("/two-factor/", code).text
    assert "already used" in again
    assert "QR code" not in again
    assert client.get("/c/hill/").status_code == 302


def test_someone_in_two_clinics_has_one_list_across_them(client, clinic, other_clinic):
    third = services.create_clinic(name="Third", slug="third")
    studies = [studies_of(each, ("HIGH", 9))[0] for each in (other_clinic, clinic, third)]
    member(clinic, email="ana@example.org")
    client.force_login(member(other_clinic, email="ana@example.org"))
    page = client.get("/").text
    assert re.findall(r'href="/c/(\w+)/studies/([\w-]+)/', page) == [
        (study.clinic.slug, str(study.pk)) for study in studies[:2]
    ]
    assert re.findall(r'class="flag plain">(.*?)<', page) == ["Lake Clinic", "Hill Clinic"]


def test_the_list_across_clinics_says_which_has_studies_in_doubt(
    client, clinic, other_clinic, send
):
    send(to=other_clinic)
    member(clinic, email="ana@example.org")
    client.force_login(member(other_clinic, email="ana@example.org"))
    assert re.findall(r'id="in-doubt-(\w+)"', client.get("/").text) == ["lake"]


def test_a_live_update_after_sign_out_reloads_the_whole_page(client, clinic):
    assert client.get("/c/hill/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_the_admin_site_is_for_the_operator_with_both_factors(client, clinic):
    operator = services.create_user(email="op@example.org", password=PASSWORD, operator=True)
    login = {"username": operator.email, "password": PASSWORD}
    assert client.post("/admin/login/", login).url.startswith("/sign-in/")
    client.force_login(operator)
    assert client.get("/admin/").url.startswith("/two-factor/")
    sign_in_with_both_factors(client, operator)
    assert client.get("/admin/accounts/clinic/").status_code == 200
    assert client.get("/c/hill/").status_code == 404
    client.force_login(member(clinic, "clinician"))
    assert client.get("/admin/accounts/clinic/", follow=True).status_code == 403
