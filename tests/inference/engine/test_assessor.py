from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from apps.inference.engine import pictures
from apps.inference.engine.assessor import Assessor
from apps.inference.engine.tiers import PAPER_CUT_POINTS
from apps.studies.readers import read_pixels
from tests.films import chest, with_opacity


def test_the_side_and_the_peak_follow_the_opacity(assessor):
    right = assessor.assess(with_opacity(), 40).estimate
    left = assessor.assess(ImageOps.mirror(with_opacity()), 40).estimate
    assert (right.tier, right.side, left.side) == ("HIGH", "right", "left")
    assert right.heat_map.peak() == pytest.approx((0.3, 0.55), abs=0.1)
    assert left.heat_map.peak() == pytest.approx((0.7, 0.55), abs=0.1)


@pytest.mark.parametrize("age", [3, 40])
def test_the_maps_mean_is_the_margin(assessor, age):
    estimate = assessor.assess(with_opacity(), age).estimate
    assert estimate.heat_map.cells.mean() == pytest.approx(estimate.margin, abs=1e-4)


def test_a_low_film_has_no_side(assessor):
    estimate = replace(assessor.assess(with_opacity(), 40).estimate, score=0.001)
    assert (estimate.tier, estimate.side) == ("LOW", "unavailable")


@pytest.mark.parametrize(
    ("score", "tier"), [(0.3499, "LOW"), (0.35, "MEDIUM"), (0.6499, "MEDIUM"), (0.65, "HIGH")]
)
def test_the_papers_tiers(score, tier):
    assert PAPER_CUT_POINTS.tier(score) == tier


@pytest.mark.parametrize("grey", [0, 255])
def test_a_border_changes_nothing_and_the_heat_stays_in_register(assessor, grey):
    film = with_opacity()
    framed = ImageOps.expand(film, (400, 60, 30, 250), grey)
    plain, seen = assessor.assess(film, 40).estimate, assessor.assess(framed, 40).estimate
    assert seen.score == pytest.approx(plain.score, abs=0.03)
    x, y = plain.heat_map.peak()
    expected = ((400 + x * film.width) / framed.width, (60 + y * film.height) / framed.height)
    assert seen.heat_map.peak() == pytest.approx(expected, abs=0.02)

    overlay = Image.open(BytesIO(pictures.overlay_jpeg(framed, seen.heat_map)))
    redness = np.asarray(overlay, int) @ [1, 0, -1]
    rows, columns = np.nonzero(redness > 0.7 * redness.max())
    centre = (columns.mean() / overlay.width, rows.mean() / overlay.height)
    assert centre == pytest.approx(expected, abs=0.05)


def test_normal_films_score_lower_and_are_painted_less_than_pneumonias(assessor, shared):
    def score_and_paint(path):
        film = read_pixels(path.read_bytes())
        estimate = assessor.assess(film, 40).estimate
        heat = Image.open(BytesIO(pictures.heat_png(film.size, estimate.heat_map))).convert("RGBA")
        return estimate.score, heat.getchannel("A").getextrema()[1]

    normal, sick = (
        np.array([score_and_paint(path) for path in (shared / "samples").glob(f"{label}-*")])
        for label in ("normal", "opacity")
    )
    assert (normal.max(axis=0) < sick.min(axis=0)).all()
    assert np.median(normal[:, 1]) == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda film: film.rotate(90, expand=True),
        lambda film: film.rotate(180),
        lambda film: film.rotate(270, expand=True),
        ImageOps.invert,
    ],
)
def test_a_turned_or_negative_film_is_put_right(assessor, spoil):
    assessment = assessor.assess(spoil(with_opacity()), 40)
    assert len(assessment.corrections) == 1
    assert assessment.film.tobytes() == with_opacity().tobytes()
    assert assessment.estimate.side == "right"


def letter():
    page = Image.new("L", (600, 800), 255)
    ImageDraw.Draw(page).text((40, 40), "Please see this patient today.\n" * 24, 0, font_size=26)
    return page


SPOILT = {
    "a letter": (letter, "not_frontal_chest"),
    "a blank": (lambda: Image.new("L", (400, 400)), "blank"),
    "nearly black": (lambda: chest().point(lambda grey: grey // 16), "bad_exposure"),
    "burnt out": (lambda: chest().point(lambda grey: min(255, grey * 2)), "bad_exposure"),
    "one lung": (lambda: with_opacity().crop((220, 0, 482, 512)), "lungs_cut_off"),
    "apices only": (lambda: with_opacity().crop((0, 0, 482, 220)), "lungs_cut_off"),
}


@pytest.mark.parametrize("name", SPOILT)
def test_the_gate_refuses_with_a_reason(assessor, name):
    make, reason = SPOILT[name]
    assessment = assessor.assess(make(), 40)
    assert (assessment.reason, assessment.estimate) == (reason, None)


def test_noise_is_refused(assessor):
    noise = np.random.default_rng(0).integers(256, size=(400, 400), dtype=np.uint8)
    assert assessor.assess(Image.fromarray(noise), 40).estimate is None


def test_a_bundle_never_lends_one_ages_head_to_another(assessor):
    adults_only = replace(assessor.bundle, heads={"adult": assessor.bundle.heads["adult"]})
    assert Assessor(adults_only, assessor.backbone).assess(chest(), 3).reason == "no_head_for_age"


def test_a_bundle_with_no_gate_is_guarded_by_another(assessor):
    guarded = Assessor(replace(assessor.bundle, gate=None), assessor.backbone, assessor)
    assert guarded.assess(letter(), 40).reason == "not_frontal_chest"
    assert guarded.assess(with_opacity().rotate(180), 40).estimate.side == "right"


def test_behind_a_gatekeeper_a_bundle_scores_its_own_view_of_the_film(assessor):
    whole = replace(assessor.bundle.preprocessing, stretch_contrast=False)
    bundle = replace(assessor.bundle, gate=None, preprocessing=whole)
    dim = chest().point(lambda grey: grey * 0.8)
    features = assessor.backbone.feature_maps(whole.apply(dim).pixels).mean(axis=(1, 2))
    score = Assessor(bundle, assessor.backbone, assessor).assess(dim, 40).estimate.score
    assert score == pytest.approx(bundle.heads["adult"].svm.probability(features))
    assert score != pytest.approx(assessor.assess(dim, 40).estimate.score)
