import errno
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from django.utils import timezone
from django_q.models import OrmQ
from PIL import Image

from apps.inference import films, queue, tasks
from apps.inference.models import Analysis
from apps.inference.results import Result, results
from apps.inference.training.datasets import read_examples
from apps.studies.models import Film
from apps.studies.referrals import Referral
from pulmoscan.storage import SyncedStorage
from tests.conftest import work
from tests.films import another, chest, dicom, encoded, with_opacity

pytestmark = pytest.mark.usefixtures("in_clinic")


def let_leases_run_out():
    Film.objects.exclude(leased_until=None).update(
        leased_until=timezone.now() - timedelta(seconds=1)
    )


def test_an_analysis_records_what_made_it(send, assessor):
    work(study := send(encoded(with_opacity()), age=40))
    analysis, expected = Analysis.objects.get(), assessor.assess(with_opacity(), 40).estimate
    assert (study.status, study.tier, study.side) == ("assessed", "HIGH", "right")
    assert study.score == analysis.score == pytest.approx(expected.score, abs=1e-4)
    assert (analysis.model_id, analysis.film_sha256) == (assessor.bundle.hash, analysis.film.sha256)
    assert (analysis.low_cut, analysis.high_cut) == (expected.cut_points.low, 0.65)
    pictures = [
        Image.open(Result(analysis.film).file(kind)) for kind in ("image", "heat_map", "overlay")
    ]
    assert [picture.format for picture in pictures] == ["JPEG", "PNG", "JPEG"]
    with pytest.raises(ValueError, match="can't be changed"):
        analysis.save()


def test_the_clinics_preset_sets_the_cut_points(send, clinic):
    clinic.tier_preset = "paper"
    clinic.save()
    work(send())
    assert Analysis.objects.values_list("low_cut", "high_cut").get() == (0.35, 0.65)


@pytest.mark.parametrize(
    ("born", "head", "caution"),
    [
        (None, "adult", "age is unknown"),
        (date(2019, 6, 1), "child", ""),
        (date(2014, 6, 2), "child", ""),
        (date(2014, 6, 1), "adult", "aged 6 to 17"),
        (date(2002, 6, 1), "adult", ""),
    ],
)
def test_the_age_at_exposure_picks_the_head_and_the_caution(send, born, head, caution):
    work(study := send(number="7", birth_date=born, taken_on=date(2020, 6, 1)))
    (result,) = results(study)
    assert result.analysis.head == head
    assert [caution in text for text in result.cautions] == [True] * bool(caution)


@pytest.mark.parametrize(
    ("details", "reason", "viewable"),
    [
        ({"age": 0.5}, "infant", True),
        ({"data": dicom(PatientAge="003M")}, "infant", True),
        ({"data": dicom(ViewPosition="LL")}, "lateral", True),
        ({"data": encoded(Image.new("L", (300, 300), 90))}, "blank", True),
        ({"data": encoded(chest())[:5000]}, "unreadable", False),
    ],
)
def test_what_cant_be_scored_is_kept_with_a_reason_and_no_tier(send, details, reason, viewable):
    work(study := send(**details))
    assert study.outcome == {
        **{"status": "not_assessed", "reason": reason},
        **{"tier": "", "score": None, "side": ""},
    }
    (result,) = results(study)
    assert bool(result.file("image")) == viewable
    assert result.file("original")
    assert not result.file("overlay")


@pytest.mark.parametrize(("view", "status"), [("", "assessed"), ("PA", "not_assessed")])
def test_a_film_taken_for_a_lateral_still_counts_if_its_header_says_frontal(
    shared, send, view, status
):
    laterals = [e for e in read_examples(shared / "films") if e.kind == "lateral_chest"]
    normal = next((shared / "samples").glob("normal-*.jpg"))
    study = send(normal.read_bytes(), number="7")
    work(send(dicom(np.asarray(laterals[0].load()), ViewPosition=view), add_to=study), study)
    assert study.status == status


def test_the_tiers_meaning_counts_the_models_test_films(send, assessor):
    work(study := send(encoded(with_opacity())))
    meaning = results(study)[0].tier_meaning
    high = assessor.bundle.figures["test"]["heads"]["adult"]["operating_points"]["high"][
        "confusion"
    ]
    assert (meaning.sick, meaning.all_sick) == (high["tp"], high["tp"] + high["fn"])
    assert (meaning.others, meaning.all_others) == (high["fp"], high["fp"] + high["tn"])


def test_the_doorbell_rings_only_after_the_commit(send, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        send()
        assert not OrmQ.objects.exists()
    assert OrmQ.objects.count() == 1


def test_a_task_run_twice_does_nothing_twice(send):
    send()
    tasks.analyse_next()
    tasks.analyse_next()
    assert Analysis.objects.count() == 1


def test_a_held_film_is_left_alone_until_its_lease_runs_out(send):
    study = send()
    assert queue.claim()
    assert queue.claim() is None
    queue.sweep()
    assert not OrmQ.objects.exists()
    let_leases_run_out()
    queue.sweep()
    queue.sweep()
    assert OrmQ.objects.count() == 1
    work(study)
    assert study.status == "assessed"


def test_a_worker_that_lost_its_lease_stores_nothing(send, stored_files, monkeypatch):
    send()
    overtaken = queue.claim()
    let_leases_run_out()
    work()
    before = stored_files()
    monkeypatch.setattr(queue, "claim", lambda: overtaken)
    tasks.analyse_next()
    assert (Analysis.objects.count(), stored_files()) == (1, before)


def test_a_film_that_kills_three_workers_fails_and_can_be_retried(send):
    study = send()
    for _ in range(3):
        assert queue.claim()
        let_leases_run_out()
    assert queue.claim() is None
    queue.sweep()
    study.refresh_from_db()
    assert (study.status, study.reason) == ("failed", "worker_died")
    films.retry(study=study)
    work(study)
    assert study.status == "assessed"


def test_a_stored_file_that_has_changed_is_not_scored(send):
    study = send()
    Path(study.films.get().original.path).write_bytes(encoded(with_opacity()))
    work(study)
    assert (study.status, study.reason, study.tier) == ("failed", "server_error", "")


def test_a_full_disk_uses_up_no_attempt_and_fails_no_film(send, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    study = send()
    with monkeypatch.context() as patch:
        patch.setattr(SyncedStorage, "_save", full)
        for _ in range(5):
            work(study)
            let_leases_run_out()
    assert (study.status, study.films.get().attempts) == ("queued", 0)
    work(study)
    assert study.status == "assessed"


def test_one_missing_file_is_no_outage_and_fails_its_film(send):
    Path((study := send()).films.get().original.path).unlink()
    for _ in range(3):
        work(study)
        let_leases_run_out()
    assert (study.status, study.reason) == ("failed", "server_error")


def test_senders_take_turns_and_an_urgent_film_goes_first(send, other_clinic):
    a1, a2, a3, a4 = (send(another(number)) for number in range(4))
    assert queue.claim().study == a1
    b1, b2 = (send(another(number), to=other_clinic) for number in (5, 6))
    urgent = send(another(7), referral=Referral(is_urgent=True))
    assert [queue.claim().study for _ in range(6)] == [b1, urgent, a2, b2, a3, a4]


def test_a_renewed_lease_doesnt_run_out(send):
    send()
    film = queue.claim()
    let_leases_run_out()
    queue.renew(film)
    assert queue.claim() is None
