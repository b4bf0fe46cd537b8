from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.inference import registry
from apps.inference.models import Analysis
from apps.quality import counts, drift
from apps.quality.models import DriftNotice
from apps.studies.models import Film
from tests.conftest import member
from tests.quality.rows import drawn, scored

pytestmark = pytest.mark.usefixtures("in_clinic")
USUAL, HIGHER = drawn(150)[1], np.linspace(0.8, 0.99, 100)


@pytest.fixture
def films_from(clinic, machine):
    """Adds films to a machine with a quiet past, and gives the signs of the open notices."""

    def films_from(scores, days_ago=0, source=machine, **details):
        scored(clinic, scores, days_ago=days_ago, film={"machine": source}, **details)
        drift.watch(clinic)
        return [notice.sign for notice in drift.open_notices()]

    assert films_from(USUAL, 30) == []
    return films_from


def close(page, verdict):
    """As if it had been two days ago."""
    page(f"notices/{drift.open_notices().get().pk}/close/", {"verdict": verdict})
    DriftNotice.objects.update(closed_at=timezone.now() - timedelta(2))


def test_a_shift_in_scores_is_on_the_dashboard_once(clinic, client, films_from, machine):
    scored(clinic, USUAL, days_ago=30)
    scored(clinic, HIGHER[:30], days_ago=1, film={"machine": machine})
    scored(clinic, USUAL[:30], days_ago=1)
    counts.recount_due()
    assert films_from(HIGHER[:30]) == ["adult"]
    client.force_login(member(clinic))
    text = client.get("/c/hill/dashboard/").text
    assert "Room 1 (Acme)</bdi>" in text
    assert text.count("scores have shifted") == 1


def test_refusals_count_even_if_the_films_are_then_rejected(clinic, films_from, machine, page):
    scored(clinic, [None] * 10 + [*USUAL[:15]], days_ago=1, film={"machine": machine})
    Film.objects.filter(score=None).update(reason="rejected", rejected_because="Too dark")
    assert films_from([]) == ["refusals"]
    assert "40.0% were refused, against 0.0% before" in page("machines/").text


def test_what_is_no_fault_of_the_machine_raises_nothing(clinic, films_from, machine, timid):
    scored(clinic, [None] * 30, days_ago=9, film={"machine": machine})
    Analysis.objects.filter(score=None).update(reason="lateral")
    scored(clinic, HIGHER[:30], days_ago=8, film={"machine": machine, "is_prior": True})
    assert films_from(HIGHER[:30], 7, head="child") == []
    assert films_from(HIGHER[:30], 6, source=None) == []
    registry.adopt(model=timid, clinic=clinic)
    assert films_from(HIGHER[:30], 5, model=timid) == []


def test_after_a_fault_the_old_films_stay_the_measure(films_from, page):
    assert films_from(HIGHER, 3) == ["adult"]
    close(page, "fixed")
    assert films_from([]) == []
    assert films_from(USUAL[:50], 1) == []
    assert films_from(HIGHER[:25]) == ["adult"]
    assert AuditEntry.objects.get(action="drift_closed").details["verdict"] == "fixed"


def test_after_an_expected_change_the_new_films_become_the_measure(films_from, page):
    assert films_from(HIGHER, 3) == ["adult"]
    close(page, "expected")
    assert "Watched after 25 more studies" in page("machines/").text
    assert films_from(np.random.default_rng(0).permutation(HIGHER), 1) == []
    assert films_from(USUAL[:25]) == ["adult"]


def test_the_api_lists_and_closes_a_notice(films_from, api_as, by, machine):
    films_from([None] * 25)
    api = api_as(by.user)
    answer = api.get("/api/v1/quality/drift/").json()
    assert answer["figures"]["machines"][0]["batches"][-1]["refused"] == 1
    (notice,) = answer["notices"]
    assert (notice["machine"], notice["before"], notice["after"]) == (str(machine.pk), 0, 1)
    address = f"/api/v1/quality/notices/{notice['id']}/close/"
    assert api.post(address, {"verdict": "fixed"}).json()["verdict"] == "fixed"
    assert api.post(address, {"verdict": "expected"}).json()["reason"] == "already_closed"
