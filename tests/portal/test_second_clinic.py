"""Every address in the portal and the API, tried by those who shouldn't see it."""

import pytest
from django.test import Client
from django.urls import reverse

from apps.accounts.services import working_in
from apps.api.authentication import sign_in
from apps.api.urls import urlpatterns as endpoints
from apps.inference.results import FILM_FILES
from apps.portal.urls import clinic_pages
from tests.conftest import PASSWORD, member, work

OPEN_ENDPOINTS = {"api-token", "api-token-refresh", "api-schema"}
POSTED = {
    "retry",
    "study-reinstate",
    "film-restore",
    "api-study-retry",
    "api-study-add",
    "api-film-reject",
}
FOR_CLINICIANS = {
    "study-move",
    "study-withdraw",
    "study-reinstate",
    "patient-merge",
    "film-take-out",
}


@pytest.fixture
def addresses(send, clinic):
    """For a pattern, its addresses with the ids of the first clinic's study."""
    work(study := send(number="A-17", name="Ana López"))
    with working_in(clinic):
        film = study.films.get()
        model = film.analyses.get().model_id

    def addresses(pattern, **given):
        owner = (
            film
            if "film" in pattern.name
            else study.patient
            if "patient" in pattern.name
            else study
        )
        for kind in FILM_FILES if "kind" in pattern.pattern.converters else [None]:
            values = {"pk": owner.pk, "kind": kind, "model_hash": model}
            yield reverse(
                pattern.name, kwargs=given | {n: values[n] for n in pattern.pattern.converters}
            )

    return addresses


def answers(client, pattern, addresses):
    ask = client.post if pattern.name in POSTED else client.get
    responses = [ask(address) for address in addresses]
    leaked = any(b"A-17" in response.getvalue() for response in responses)
    return {response.status_code for response in responses}, leaked


@pytest.mark.parametrize("pattern", clinic_pages, ids=lambda pattern: str(pattern.pattern))
def test_pages(client, clinic, other_clinic, addresses, pattern):
    ours, theirs = (list(addresses(pattern, clinic=slug)) for slug in ("hill", "lake"))
    assert client.get(ours[0]).url.startswith("/sign-in/")
    client.force_login(member(clinic, "admin"))
    assert client.get(ours[0]).url.startswith("/two-factor/")
    client.force_login(member(other_clinic))
    assert answers(client, pattern, ours) == ({404}, False)
    # Under their own clinic's address, a list is empty and our ids don't exist.
    assert answers(client, pattern, theirs) == ({404 if pattern.pattern.converters else 200}, False)
    client.force_login(member(clinic))
    assert (answers(client, pattern, ours)[0] == {403}) == (pattern.name in FOR_CLINICIANS)
    client.force_login(member(clinic, "clinician"))
    assert answers(client, pattern, ours)[0] <= {200, 302}
    clinic.status = "suspended"
    clinic.save()
    assert answers(client, pattern, ours) == ({404}, False)


@pytest.mark.parametrize(
    "pattern", [p for p in endpoints if p.name not in OPEN_ENDPOINTS], ids=lambda p: p.name
)
def test_endpoints(clinic, other_clinic, addresses, pattern):
    def with_token_for(slug):
        token = sign_in(email="both@example.org", password=PASSWORD, clinic=slug)["access"]
        return answers(Client(headers={"Authorization": f"Bearer {token}"}), pattern, ours)

    ours = list(addresses(pattern))
    member(clinic, email="both@example.org")
    member(other_clinic, email="both@example.org")
    assert answers(Client(), pattern, ours) == ({401}, False)
    assert with_token_for("lake") == ({404 if pattern.pattern.converters else 200}, False)
    assert with_token_for("hill")[0] <= {200, 400}  # Some need a body.
