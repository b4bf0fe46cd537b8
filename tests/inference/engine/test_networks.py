import numpy as np
import pytest
import torch
from PIL import Image

from apps.inference.engine.findings import Finding, FindingsHead
from apps.inference.engine.networks import SmallCnn, SmallCnnBackbone
from apps.inference.engine.preprocessing import Preprocessing
from tests.films import chest

SMALL = Preprocessing(crop_borders=False, stretch_contrast=False, size=150)


def test_the_small_networks_map_is_grad_cam_and_its_mean_is_the_logit():
    torch.manual_seed(0)
    network, pixels = SmallCnn(150).eval(), SMALL.apply(chest()).pixels
    kept = []
    network.convolutions.register_forward_hook(lambda _, __, maps: kept.append(maps))
    logit = network(torch.tensor(pixels)[None])
    kept[0].retain_grad()
    logit.backward()
    # Selvaraju et al.'s equations 1 and 2, before the ReLU
    grad_cam = torch.einsum("k,kij->ij", kept[0].grad[0].mean((1, 2)), kept[0][0]).detach().numpy()

    weights = {name: w.numpy() for name, w in network.state_dict().items()}
    (ours,) = SmallCnnBackbone(weights, SMALL).feature_maps(pixels)
    assert ours.mean() == pytest.approx(logit.item(), abs=1e-6)
    assert np.corrcoef(ours.ravel(), grad_cam.ravel())[0, 1] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("features", "verdict", "present"),
    [
        ([3, 0, 0, 2], "classified", {"covid", "tb"}),
        ([1, 0, 0, 0], "classified", {"covid"}),  # A score of just a half
        ([0.9, 0.9, 0, 0], "uncertain", set()),
        ([6.1, 0, 0, 0], "unrecognised", set()),  # 3.1 from the nearest centroid
    ],
)
def test_findings_are_independent_and_may_be_withheld(features, verdict, present):
    head = FindingsHead(np.eye(4), np.full(4, -1), centroids=3 * np.eye(4), farthest=3)
    findings = head.read(np.array(features, np.float32))
    assert findings.verdict == verdict
    assert {name for name, score in findings.shown.items() if score >= 0.5} == present
    assert findings.scores[Finding.COVID] == pytest.approx(1 / (1 + np.exp(1 - features[0])))


def test_clahe_brings_out_local_contrast_and_leaves_a_faint_film_known_as_faint():
    faint = Image.fromarray(np.asarray(chest()) // 16 + 100)
    plain, equalised = (
        Preprocessing(crop_borders=False, stretch_contrast=False, clahe=clahe).apply(faint)
        for clahe in (False, True)
    )
    assert equalised.pixels.shape == (224, 224)
    detail = [np.abs(np.diff(prepared.pixels)).mean() for prepared in (plain, equalised)]
    assert 2 < detail[1] / detail[0] < 4  # A clip limit of 2 allows a slope of about 3.
    assert equalised.grey_levels == plain.grey_levels < 16
