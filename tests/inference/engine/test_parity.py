"""The compiled graph against PyTorch."""

import numpy as np
import pytest

from apps.inference.engine.compiled import CompiledBackbone
from apps.inference.engine.reference import TorchBackbone
from apps.inference.training.datasets import read_examples
from apps.inference.training.datasets.splits import evenly
from tests.films import chest, with_opacity


@pytest.fixture(scope="module")
def reference(assessor):
    return TorchBackbone(assessor.bundle.backbone, assessor.bundle.preprocessing)


def largest_gap(assessor, reference, films):
    """Over every head, between this processor's default and the reference."""
    gaps = []
    for film in films:
        pixels = assessor.bundle.preprocessing.apply(film).pixels
        pooled = [b.feature_maps(pixels).mean(axis=(1, 2)) for b in (assessor.backbone, reference)]
        gaps += [
            np.ptp(h.svm.probability(np.array(pooled))) for h in assessor.bundle.heads.values()
        ]
    print(f"{len(gaps)} scores on {assessor.backbone.runtime}: largest gap {max(gaps):.4f}")
    return max(gaps)


def test_in_float32_the_graph_is_the_same_network(assessor, reference):
    bundle = assessor.bundle
    pixels = bundle.preprocessing.apply(chest()).pixels
    compiled = CompiledBackbone(bundle.backbone, bundle.preprocessing, float32=True)
    # A GPU's float32 convolutions round more than a processor's.
    tolerance = 1e-3 if reference.device.type == "cpu" else 0.05
    assert np.abs(compiled.feature_maps(pixels) - reference.feature_maps(pixels)).max() < tolerance


def test_scores_agree(assessor, reference):
    assert largest_gap(assessor, reference, [chest(), with_opacity()]) < 0.02


@pytest.mark.parametrize("most", [40, pytest.param(10_000, marks=pytest.mark.slow)])
def test_scores_agree_on_the_test_films(assessor, reference, shared, most):
    films = [e for e in read_examples(shared / "films") if e.split == "test" and e.frontal_chest]
    assert largest_gap(assessor, reference, (e.load() for e in evenly(films, most))) < 0.02
