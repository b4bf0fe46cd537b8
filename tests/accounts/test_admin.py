import re

import pytest

from apps.accounts.admin import site
from apps.accounts.models import AuditEntry, User
from apps.accounts.services import create_user, working_in
from apps.inference import queue
from apps.inference.models import Analysis
from apps.reports.models import Addendum, Report
from tests.conftest import (
    PASSWORD,
    amend,
    member,
    sign,
    sign_in_with_both_factors,
    studies_of,
    trail,
    work,
)


@pytest.fixture
def operator(client, db):
    sign_in_with_both_factors(
        client, create_user(email="op@example.org", password=PASSWORD, operator=True)
    )


def address(model, *rest):
    return "/".join(["/admin", model._meta.app_label, model._meta.model_name, *map(str, rest), ""])


def tier_counts(client):
    cells = re.findall(r'class="field-\w+">(.*?)<', client.get("/admin/reports/tiercounts/").text)
    return [cells[start : start + 6] for start in range(0, len(cells), 6)]


def test_no_list_filter_or_autocomplete_shows_another_clinic(
    client, admin_of_hill, other_clinic, send
):
    theirs = member(other_clinic, "clinician").memberships.get()
    work(study := send(to=other_clinic, number="LAKE-1", name="Lake Patient"))
    with working_in(other_clinic):
        sign(study, theirs), amend(study, theirs)
    queries = [
        "",
        "?q=lake",
        "?clinic=lake",
        f"?clinic__id__exact={other_clinic.pk}",
        "?clinic=*",
    ]
    pages = [address(model) + query for model in site._registry for query in queries] + [
        f"/admin/autocomplete/?app_label=accounts&model_name=membership&field_name={field}"
        for field in ("user", "clinic")
    ]
    for page in pages:
        text = client.get(page, follow=True).text
        assert not re.search(r"Lake|LAKE-1|lake\.example", text), page
    assert "Hill Clinic" in text


def test_tier_counts_are_of_ones_own_clinic_or_for_the_operator_of_all(
    client, admin_of_hill, other_clinic, request
):
    studies_of(admin_of_hill.clinic, ("HIGH", 1), ("HIGH", 1), ("LOW", 1), ("failed", 1))
    studies_of(other_clinic, ("MEDIUM", 1))
    hill = ["Hill Clinic", "Active", "2", "0", "1", "1"]
    assert tier_counts(client) == [hill]
    request.getfixturevalue("operator")
    assert tier_counts(client) == [hill, ["Lake Clinic", "Active", "0", "1", "0", "0"]]


def test_no_one_edits_an_analysis_a_report_or_the_trail(client, admin_of_hill, send, in_clinic):
    work(study := send(number="7"))
    sign(study, admin_of_hill), amend(study, admin_of_hill)
    for model in (Analysis, Report, Addendum, AuditEntry):
        pk = model.objects.first().pk
        assert client.get(address(model, pk, "change")).status_code == 200
        pages = [address(model, "add"), address(model, pk, "change"), address(model, pk, "delete")]
        assert {client.post(page, {"post": "yes"}).status_code for page in pages} == {403}
    entries = AuditEntry.objects.all()
    for change in (
        entries.delete,
        entries[0].delete,
        entries[0].save,
        lambda: entries.update(user=None),
    ):
        with pytest.raises(ValueError, match="can't be changed"):
            change()


def test_the_operator_runs_the_queue_and_sees_no_patient(client, operator, send, clinic):
    study = send(number="A-17", name="Wanjiru")
    film = queue.claim()
    with working_in(clinic):
        queue.settle(film=film, outcome={"status": "failed", "reason": "server_error"})
    page = "/admin/inference/waitingfilm/"
    text = client.get(page).text + client.get(f"{page}{film.pk}/change/").text
    assert ("server_error" in text, "A-17" in text, "Wanjiru" in text) == (True, False, False)
    assert client.get(f"{page}?number_key__startswith=a").status_code == 400
    client.post(page, {"action": "try_again", "_selected_action": film.pk})
    work(study)
    assert study.status == "assessed"


def test_an_operator_who_makes_themselves_a_member_is_in_that_clinics_trail(
    client, operator, clinic
):
    form = {"clinic": clinic.pk, "user": client.session["_auth_user_id"], "role": "technician"}
    client.post("/admin/accounts/membership/add/", form)
    assert (client.get("/c/hill/").status_code, trail(clinic)) == (200, ["member_added"])


@pytest.mark.parametrize("grant", ["a clinic", "the server"])
def test_an_account_that_may_be_claimed_gets_more_only_once_the_operator_has_asked(
    client, operator, by, other_clinic, grant
):
    User.objects.filter(pk=by.user.pk).update(may_be_claimed=True)
    page, form, granted = {
        "a clinic": (
            "/admin/accounts/membership/add/",
            {"clinic": other_clinic.pk, "user": by.user.pk, "role": "clinician"},
            other_clinic.memberships.all(),
        ),
        "the server": (
            f"/admin/accounts/user/{by.user.pk}/change/",
            {"is_active": "on", "is_superuser": "on"},
            User.objects.filter(pk=by.user.pk, is_superuser=True),
        ),
    }[grant]
    assert "Ask them first" in client.post(page, form).text
    assert not granted.exists()
    client.post(page, form | {"is_theirs": "on"})
    assert granted.exists()


def test_an_admin_cant_approve_suspend_or_take_a_member_elsewhere(
    client, admin_of_hill, other_clinic, by
):
    clinic = admin_of_hill.clinic
    client.post("/admin/accounts/clinic/", {"action": "suspend", "_selected_action": clinic.pk})
    form = {"role": "technician", "clinic": other_clinic.pk, "user": member(other_clinic).pk}
    client.post(f"/admin/accounts/membership/{by.pk}/change/", form)
    clinic.refresh_from_db()
    assert clinic.status == "active"
    assert by.user.memberships.values_list("clinic", "role").get() == (clinic.pk, "technician")
