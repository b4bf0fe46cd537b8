"""Each paper's recipe, trained briefly on a few painted films and then used."""

import json
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from django.core.management import CommandError
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from PIL import Image, ImageOps

from apps.inference import registry, tasks
from apps.inference.engine.assessor import Assessor
from apps.inference.engine.backbone import open_backbone
from apps.inference.engine.bundle import load_bundle
from apps.inference.training import metrics
from apps.inference.training.evaluation import robustness
from apps.inference.training.features import FrozenFeatures
from apps.inference.training.recipes import small_cnn
from tests.conftest import command
from tests.films import chest, with_opacity

pytestmark = pytest.mark.thorough


def painted(folder, header, kinds, count):
    """`count` films of each kind, which is its cells in labels.csv and how to paint it."""
    rows = [f"file,{header}"]
    for name, (cells, paint) in kinds.items():
        for n in range(count):
            paint(chest().rotate(n / 4 - 1.5)).save(folder / f"{name}{n}.png")
            rows.append(f"{name}{n}.png,{cells}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def on_the_left(film):
    return ImageOps.mirror(with_opacity(ImageOps.mirror(film)))


def trained(recipe, data, out, pretrained, *more):
    arguments = ["--data", data, "--recipe", recipe, "--out", out, "--pretrained", pretrained]
    command("train", *arguments, *more)
    return load_bundle(out)


def scored(model, *arguments):
    lines = command("score", "--json", "--model", model, *arguments).splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(scope="module", autouse=True)
def _brief_measuring():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(robustness, "FILMS_FOR_CHANGES", 5)
        patch.setattr(robustness, "PNEUMONIAS_FOR_MISHAPS", 0)
        patch.setattr(metrics, "RESAMPLES", 20)
        yield


@pytest.fixture(scope="module")
def children(tmp_path_factory):
    kinds = {"clear": ("0,3", lambda film: film), "sick": ("1,3", with_opacity)}
    return painted(tmp_path_factory.mktemp("children"), "label,age", kinds, count=10)


@pytest.fixture(scope="module")
def imagenet(tmp_path_factory):
    """The real weights of four networks. The other three stand for those that can't be had."""
    folder = tmp_path_factory.mktemp("imagenet")
    names = ["vgg16.tv_in1k", "inception_v3.tv_in1k", "densenet201.tv_in1k"]
    for name in [*names, "mobilenetv2_100.ra_in1k"]:
        try:
            weights = Path(hf_hub_download(f"timm/{name}", "model.safetensors"))
        except (HfHubHTTPError, LocalEntryNotFoundError) as error:
            pytest.skip(f"Hugging Face didn't give timm/{name}: {error}")
        (folder / name).symlink_to(weights.parent)
    return folder


def test_small_cnn_is_trained_beside_its_comparators(children, imagenet, tmp_path, monkeypatch):
    compared = {name: small_cnn.COMPARED[name] for name in ("MobileNetV2", "ResNet50")}
    monkeypatch.setattr(small_cnn, "COMPARED", compared)
    bundle = trained("small-cnn", children, tmp_path, imagenet, "--epochs", 12)
    # 448 + 4,640 + 18,496 in the convolutions, 17 × 17 × 64 × 128 + 128, and 129
    assert sum(w.size for w in bundle.backbone.values()) == 2_391_329
    assert list(bundle.training["curves"]) == ["Small CNN", "MobileNetV2"]
    assert Image.open(tmp_path / "curves.png").width > 200
    assert list(bundle.figures["test"]["comparators"]["child"]) == ["MobileNetV2"]
    card = " ".join(command("modelcard", "--model", tmp_path).split())
    assert "| ResNet50 | not run: no weights |" in card

    clear, sick = scored(tmp_path, "--age", 3, children / "clear0.png", children / "sick0.png")
    assert clear["score"] < sick["score"]
    assert sick["score"] == pytest.approx(1 / (1 + np.exp(-sick["margin"])))
    (adult,) = scored(tmp_path, "--age", 40, children / "sick0.png")
    assert (adult["reason"], adult["tier"]) == ("no_head_for_age", None)


class TestFusion:
    @pytest.fixture(scope="class")
    @classmethod
    def folder(cls, children, imagenet, tmp_path_factory):
        folder = tmp_path_factory.mktemp("fusion")
        trained("fusion", children, folder, imagenet, "--epochs", 6)
        return folder

    def test_it_runs_every_experiment_of_the_paper(self, folder):
        training = load_bundle(folder).training
        ranking, *steps, _, folds = (table["rows"] for table in training["experiments"])
        assert list(ranking)[4:] == ["VGG19", "Xception", "ResNet50"]
        assert [row is None for row in ranking.values()] == [False] * 4 + [True] * 3
        assert [len(step) for step in steps] == [5, 4, 7, 15, 7, 6, 5]  # The paper's tables 4 and 5
        # Twelve films are left to train on, and two of those are the tuning test.
        assert sum(sum(fold["confusion"].values()) for fold in folds.values()) == 10
        assert "Cross-validation" in command("modelcard", "--model", folder)

    def test_it_scores_behind_the_shipped_gate(self, folder, children, tmp_path):
        Image.radial_gradient("L").save(tmp_path / "other.png")
        with_opacity().rotate(180).save(tmp_path / "turned.png")
        with_opacity().save(tmp_path / "upright.png")
        other, turned, upright = scored(folder, "--age", 3, tmp_path)
        assert (other["status"], other["score"]) == ("not_assessed", None)
        assert turned["corrections"] == ["upside_down"]
        assert turned["score"] == pytest.approx(upright["score"])

    def test_its_features_are_timms_own(self, folder):
        bundle = load_bundle(folder)
        pixels = bundle.preprocessing.apply(chest()).pixels
        expected = []
        for name in ("inception_v3.tv_in1k", "vgg16.tv_in1k", "densenet201.tv_in1k"):
            model = timm.create_model(name, pretrained=True).eval()
            normalise = timm.data.create_transform(**timm.data.resolve_data_config(model=model))
            with torch.no_grad():
                image = normalise.transforms[-1](torch.tensor(pixels).expand(3, -1, -1))
                expected += model.forward_features(image[None]).mean((2, 3))[0].tolist()
        parts = bundle.backbone, bundle.preprocessing, bundle.architecture
        for float32, tolerance in ((True, 0.01), (False, 0.06)):
            maps = open_backbone(*parts, float32=float32).feature_maps(pixels)
            assert maps.shape == (4480, 7, 7)
            error = np.linalg.norm(maps.mean(axis=(1, 2)) - expected) / np.linalg.norm(expected)
            assert error < tolerance

    def test_a_worker_serves_it(self, folder, db):
        served = tasks.warm(registry.install(bundle=load_bundle(folder))).assess(chest(), 3)
        direct = Assessor.on_all_cores(load_bundle(folder)).assess(chest(), 3)
        assert served.estimate.score == pytest.approx(direct.estimate.score)
        assert served.estimate.heat_map.cells.mean() == pytest.approx(
            served.estimate.margin, abs=1e-4
        )

    def test_a_second_run_computes_no_features(self, folder, children, imagenet, monkeypatch):
        monkeypatch.delattr(FrozenFeatures, "_pooled")
        again = trained("fusion", children, folder / "again", imagenet, "--epochs", 6)
        assert again.hash == load_bundle(folder).hash


def test_lungcv_scores_four_findings_and_knows_its_limits(pretrained, tmp_path):
    kinds = {
        "normal": ("0,,", lambda film: film),
        "pneumonia": ("1,,", with_opacity),
        "covid": (",1,", lambda film: on_the_left(with_opacity(film))),
        "tb": (",,1", lambda film: ImageOps.mirror(with_opacity(with_opacity(film)))),
    }
    data, out = painted(tmp_path, "label,covid,tb", kinds, count=12), tmp_path / "out"
    bundle = trained("lungcv", data, out, pretrained, "--epochs", 300)
    held_back = bundle.training["held_back"]
    assert (held_back["films"], held_back["argmax"]["macro_f1"]) == (4, 1)
    assert "By the highest score: macro-F1 1.000" in command("modelcard", "--model", out)

    for name, line in zip(kinds, scored(out, *(data / f"{k}5.png" for k in kinds)), strict=True):
        scores = line["findings"]["scores"]
        assert (line["findings"]["verdict"], max(scores, key=scores.get)) == ("classified", name)
    chest().rotate(12).crop((20, 20, 460, 490)).save(tmp_path / "strange.png")
    (strange,) = scored(out, tmp_path / "strange.png")
    assert strange["findings"] == {"verdict": "unrecognised", "scores": {}}


def test_lungcv_names_the_classes_that_the_data_lacks(children, tmp_path):
    with pytest.raises(CommandError, match="too few films of: covid, tb"):
        trained("lungcv", children, tmp_path, "nowhere")


def test_paper_on_nihs_label_is_measured_beside_a_forest_and_neighbours(pretrained, tmp_path):
    kinds = {  # The two labels disagree.
        "clear": ("1,Mass", lambda film: film),
        "sick": ("0,Edema|Pneumonia", with_opacity),
    }
    data, out = painted(tmp_path, "label,nih_findings", kinds, count=10), tmp_path / "out"
    figures = trained("paper", data, out, pretrained, "--label", "nih").figures["test"]
    others = figures["comparators"]["adult"]
    assert list(others) == ["Linear SVM (this bundle)", "Random forest", "1 nearest neighbours"]
    assert [row["auroc"] for row in others.values()] == [1, 1, 1]
    clear, sick = scored(out, data / "clear0.png", data / "sick0.png")
    assert clear["score"] < 0.5 < sick["score"]
    for label, auroc in (("nih", 1), ("pneumonia", 0)):
        text = command("evaluate", "--data", data, "--model", out, "--label", label, "--json")
        assert json.loads(text)["heads"]["adult"]["auroc"] == auroc
