from dataclasses import replace
from pathlib import Path

import pytest
from django.core.management import CommandError
from django.db.models import F
from PIL import Image

from apps.inference import films as film_actions
from apps.inference import registry
from apps.inference.engine.bundle import load_bundle
from apps.inference.models import Analysis
from apps.quality import receipts
from apps.studies.models import Film, Study
from tests import films
from tests.conftest import command, sign, work

pytestmark = pytest.mark.usefixtures("in_clinic")


@pytest.fixture
def study(send):
    work(study := send(films.encoded(films.with_opacity())))
    return study


def faults(study):
    study.refresh_from_db()
    return " ".join(check.detail for check in receipts.verify(study) if not check.stands)


def everywhere(**changes):
    for kind in (Study, Film, Analysis):
        kind.objects.update(**changes)


def test_a_result_stands_by_its_own_model_and_cut_points(clinic, study, by, timid, page):
    report = sign(study, by)
    page("thresholds/save/", {"preset": "paper"})
    registry.adopt(model=timid, clinic=clinic)
    assert command("verify", study.pk).endswith("stand.\n")
    Path(report.pdf.path).write_bytes(b"%PDF")
    assert faults(study) == "its PDF is lost or changed"
    with pytest.raises(CommandError, match="do not all stand"):
        command("verify", study.pk)


def test_refused_overridden_rejected_and_waiting_films_stand(send, by):
    study = send(films.dicom(ViewPosition="LL"))
    assert faults(study) == ""
    work(study)
    assert (study.reason, faults(study)) == ("lateral", "")
    film_actions.override(film=study.films.get(), by=by)
    work(send(films.encoded(Image.new("L", (300, 300))), add_to=study))
    film_actions.reject(film=study.films.get(ignore_gate=True), reason="Moved", by=by.user)
    assert (Analysis.objects.count(), faults(study)) == (3, "")


def test_a_changed_or_lost_file_fails(study):
    path = Path(study.films.get().original.path)
    path.write_bytes(path.read_bytes() + b"\0")
    assert "not the one that arrived" in faults(study)
    path.unlink()
    assert "is lost" in faults(study)


def test_another_processors_rounding_is_allowed_and_no_more(study):
    everywhere(score=F("score") - 0.012)
    Analysis.objects.update(runtime="openvino-bfloat16")
    assert faults(study) == ""
    Analysis.objects.update(high_cut=F("score") + 0.001)  # It fell just short of HIGH.
    everywhere(tier="MEDIUM")
    assert faults(study) == ""
    everywhere(score=F("score") - 0.04)
    assert "the score differs" in faults(study)


def test_a_float32_result_is_held_to_float32(study):
    everywhere(score=F("score") - 0.012)
    Analysis.objects.update(runtime="openvino-float32")
    assert "the score differs" in faults(study)


@pytest.mark.parametrize(
    ("kinds", "fault"),
    [
        ([Study], "is not that of its films"),
        ([Study, Film], "not that of its latest analysis"),
        ([Study, Film, Analysis], "tier or side doesn't follow"),
    ],
)
def test_a_changed_tier_fails(study, kinds, fault):
    for kind in kinds:
        kind.objects.update(tier="LOW")
    assert fault in faults(study)


def test_a_result_with_no_analysis_fails(study):
    Analysis.objects.all().delete()
    assert "not that of its latest analysis" in faults(study)


def test_a_changed_heat_map_or_a_false_refusal_fails(study):
    activation = Analysis.objects.get().activation
    Analysis.objects.update(activation=activation | {"cells": activation["cells"][::-1]})
    assert "the heat map differs" in faults(study)
    everywhere(status="not_assessed", reason="bad_photo", score=None, tier="", side="")
    assert "was bad_photo, and now 0." in faults(study)


@pytest.mark.thorough
def test_a_film_that_rounding_tipped_at_the_gate_stands(study, assessor):
    shipped = load_bundle()
    chance = shipped.gate.chances(assessor.look(films.with_opacity()).features)[0]
    for excess, fault in [(0.01, ""), (0.1, "and now")]:
        stricter = replace(shipped, gate=replace(shipped.gate, threshold=chance + excess))
        Analysis.objects.update(model=registry.install(bundle=stricter), runtime="bfloat16")
        assert fault in faults(study) if fault else not faults(study)


def test_a_damaged_model_fails(study, timid, settings):
    Analysis.objects.update(model=timid)
    (settings.MEDIA_ROOT / "models" / timid.hash / "heads.safetensors").write_bytes(b"")
    assert "The model is damaged" in faults(study)


@pytest.mark.parametrize(("given", "message"), [("0" * 32, "no study"), ("17", "invalid UUID")])
def test_an_unknown_study_is_an_error(given, message):
    with pytest.raises(CommandError, match=message):
        command("verify", given)
