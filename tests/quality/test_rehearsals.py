import os
import sys
from datetime import date

import pytest
from django.core.management import CommandError
from django.utils import timezone
from sklearn.metrics import roc_auc_score

from apps.accounts.models import AuditEntry
from apps.accounts.services import working_in
from apps.inference import registry, tasks
from apps.inference.models import Analysis
from apps.quality import counts, rehearsals, trials
from apps.quality.cases import Span
from apps.quality.models import Rehearsal, Trial
from apps.studies.models import Film, Study
from pulmoscan.storage import SyncedStorage
from tests import films
from tests.conftest import command, member, sign, work
from tests.quality.rows import CUTS, drawn, scored

pytestmark = pytest.mark.usefixtures("in_clinic")


@pytest.fixture(autouse=True)
def niceness(monkeypatch):
    """Gives the real one. At that, other tests would starve these."""
    real = trials.NICENESS
    monkeypatch.setattr(trials, "NICENESS", 0)
    return real


@pytest.fixture
def sick(send):
    work(study := send(films.encoded(films.with_opacity())))
    assert study.tier == "HIGH"
    return study


@pytest.fixture
def start(admin, timid):
    return lambda: rehearsals.start(candidate=timid, span=Span.ALL, by=admin)


def state():
    return Rehearsal.objects.values_list("state", "done").first()


@pytest.mark.thorough
def test_a_rehearsal_shows_what_would_change_and_changes_nothing(
    clinic, other_clinic, send, sick, by, page, timid, stored_files
):
    sign(sick, by, "pneumonia")
    baby = send(films.another(1), number="1", birth_date=clinic.today())
    work(baby), send(to=other_clinic), work()
    results = [list(kind.objects.values()) for kind in (Study, Film, Analysis)], stored_files()
    assert "0 of 2 studies" in page("rehearsals/", {"candidate": timid.hash}).text
    command("rehearse")
    assert results == ([list(k.objects.values()) for k in (Study, Film, Analysis)], stored_files())
    address = f"rehearsals/{Rehearsal.objects.get().pk}/"
    figures = page(address).context["figures"]
    moves = {
        (m["baseline"], m["candidate"]): m["studies"] for m in figures["moves"] if m["studies"]
    }
    assert moves == {("HIGH", "LOW"): 1, (None, None): 1}
    assert (figures["changed"], figures["pneumonias_newly_low"]) == (1, 1)
    assert str(sick.pk) in page(f"{address}studies/?baseline=HIGH&candidate=LOW").text
    assert str(baby.pk) in page(f"{address}studies/?baseline=none&candidate=none").text
    assert registry.model_for(clinic) != timid

    page(f"{address}adopt/", {})
    work(new := send(films.encoded(films.with_opacity(), compress_level=2)), sick)
    assert (sick.tier, new.tier) == ("HIGH", "LOW")
    assert new.score == pytest.approx(Trial.objects.get(study=sick).candidate_score)
    assert registry.model_for(other_clinic) != timid
    assert AuditEntry.objects.get(action="model_adopted").details["candidate"] == timid.hash


@pytest.mark.parametrize("most_live", [2000, 0])
def test_accuracy_is_compared_on_the_studies_that_both_scored(
    clinic, start, api_as, by, page, monkeypatch, most_live
):
    monkeypatch.setattr(counts, "MOST_COUNTED_LIVE", most_live)
    truth, was = drawn(100)
    now = drawn(100, seed=1)[1]
    studies, rehearsal = scored(clinic, was, truth), start()
    Trial.objects.bulk_create(
        Trial(
            **{"clinic": clinic, "rehearsal": rehearsal, "study": study, "head": "adult"},
            **{"baseline_score": study.score, "baseline_tier": study.tier},
            **{"candidate_score": score, "candidate_tier": CUTS.tier(score)} if place > 9 else {},
            received_at=study.received_at,
        )
        for place, (study, score) in enumerate(zip(studies, now, strict=True))
    )
    counts.recount_due()
    Rehearsal.objects.update(state="finished")
    counts.recount_due()
    answer = api_as(by.user).get(f"/api/v1/quality/rehearsals/{rehearsal.pk}/").json()
    adults = answer["comparison"]["figures"]["heads"][0]
    for side, scores in [("baseline", was), ("candidate", now)]:
        area = roc_auc_score(truth[10:], scores[10:])
        assert adults[side]["accuracy"]["auroc"]["value"] == pytest.approx(area)
        assert f"<b>{area:.3f}</b>" in page(f"rehearsals/{rehearsal.pk}/").text


def test_it_waits_for_any_clinics_film_and_scores_at_the_lowest_priority(
    sick, send, other_clinic, start, monkeypatch, niceness
):
    start()
    send(to=other_clinic)
    events, ours = [], os.nice(0)

    def watched(*arguments):
        events.append(f"rehearsed at {os.nice(0)}")
        return "adult", 0.5, ""

    monkeypatch.setattr(trials, "NICENESS", niceness)
    monkeypatch.setattr(trials, "_score", watched)
    monkeypatch.setattr(trials.time, "sleep", lambda _: (events.append("waited"), work()))
    trials.run_next()
    assert (events, os.nice(0)) == (["waited", "rehearsed at 19"], ours)


def test_it_carries_on_where_a_dead_process_left_off(send, sick, start, monkeypatch):
    work(send(films.another(1)))
    start()
    monkeypatch.setattr(trials, "STUDIES_IN_A_BATCH", 1)
    answers = iter([("adult", 0.123, "")])
    with monkeypatch.context() as dying:
        dying.setattr(trials, "_score", lambda *_: next(answers, None) or sys.exit())
        with pytest.raises(SystemExit):
            trials.run_next()
    assert not trials.run_next()  # Its lease still holds.
    Rehearsal.objects.update(leased_until=timezone.now())
    trials.run_next()
    assert state() == ("finished", 2)
    assert Trial.objects.filter(candidate_score=0.123).count() == 1


def test_clinics_take_turns(clinic, other_clinic, start, timid, monkeypatch):
    monkeypatch.setattr(trials, "BATCHES_IN_A_TURN", 1)
    for each in (clinic, other_clinic):
        scored(each, [None] * 30, film={"rejected_because": "Moved"})
    start()
    with working_in(other_clinic):
        theirs = member(other_clinic, "admin").memberships.get()
        rehearsals.start(candidate=timid, span=Span.ALL, by=theirs)
        trials.run_next(), trials.run_next()
        assert state() == ("running", 25)
    command("rehearse")
    assert state() == ("finished", 30)


def test_one_that_keeps_dying_or_has_a_damaged_model_fails(
    sick, start, admin, timid, settings, monkeypatch
):
    rehearsal = start()
    Rehearsal.objects.update(attempts=3)
    trials.run_next()
    assert state() == ("failed", 0)
    rehearsals.decline(rehearsal=rehearsal, by=admin)
    start()
    (settings.MEDIA_ROOT / "models" / timid.hash / "heads.safetensors").write_bytes(b"")
    monkeypatch.setattr(tasks, "warm", tasks.warm.__wrapped__)
    command("rehearse")
    assert state() == ("failed", 0)


def test_an_outage_neither_fails_it_nor_blames_a_film(sick, start, monkeypatch):
    def unreachable(*_):
        raise OSError("The disk isn't answering")

    start()
    for method in ("_open", "_save"):
        monkeypatch.setattr(SyncedStorage, method, unreachable)
    for _ in range(5):
        Rehearsal.objects.update(leased_until=timezone.now())
        trials.run_next()
    assert state() == ("running", 0)
    with pytest.raises(CommandError, match="Nothing was checked"):
        command("verify", sick.pk)


def test_a_lost_film_is_reported_and_an_erased_study_takes_its_trial(sick, start, page):
    rehearsal = start()
    sick.films.get().original.delete(save=False)
    trials.run_next()
    assert "lost or damaged: 1" in page(f"rehearsals/{rehearsal.pk}/").text
    sick.delete()
    assert not Trial.objects.exists()


def test_only_a_finished_and_current_rehearsal_is_adopted(clinic, api_as, admin, timid):
    api, address = api_as(admin.user), "/api/v1/quality/rehearsals/"

    def post(to="", **data):
        answer = api.post(address + to, data).json()
        return answer.get("reason") or answer["state"]

    assert api.get(address).json()["candidates"] == [timid.hash]
    assert post(candidate=timid.hash) == "no_studies"
    scored(clinic, [0.5], taken_on=date(2020, 1, 1))
    assert post(candidate=timid.hash, span="year") == "no_studies"
    assert post(candidate=registry.default_model().hash) == "invalid_choice"
    assert [post(candidate=timid.hash) for _ in range(2)] == ["running", "rehearsal_open"]
    pk = Rehearsal.objects.get().pk
    assert post(f"{pk}/adopt/") == "not_finished"
    Rehearsal.objects.update(state="finished")
    api.post("/api/v1/quality/thresholds/", {"preset": "paper"})
    assert post(f"{pk}/adopt/") == "outdated"
    assert [post(f"{pk}/decline/"), post(f"{pk}/adopt/")] == ["declined", "already_ended"]
    assert registry.model_for(clinic) != timid
