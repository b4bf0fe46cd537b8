"""Real training, on a few films with painted opacities."""

import json

import numpy as np
import pytest
import torch
from django.core.management import CommandError
from PIL import Image
from sklearn.metrics import roc_auc_score
from torchvision import models, transforms

from apps.inference.engine.bundle import load_bundle
from apps.inference.training import finetuning, fitting, gate_fitting
from apps.inference.training.datasets import Example, read_examples
from apps.inference.training.features import Extractor
from apps.inference.training.lessons import Lessons
from apps.inference.training.recipes import paper
from apps.inference.training.shots import Shot
from tests.conftest import command
from tests.films import chest, with_opacity


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    rows, boxes = ["file,label,set"], ["file,x,y,width,height"]
    for n in range(20):
        film = chest().rotate(n / 4 - 2.5)
        (with_opacity(film) if n % 2 else film).save(folder / f"{n}.png")
        rows.append(f"{n}.png,{n % 2},<b>Hill</b>")
        boxes += [f"{n}.png,0.15,0.4,0.3,0.3"] * (n % 2)
    (folder / "labels.csv").write_text("\n".join(rows))
    (folder / "boxes.csv").write_text("\n".join(boxes))
    return folder


@pytest.mark.thorough
@pytest.mark.parametrize(("recipe", "folds"), [("paper", 5), ("default", 1)])
def test_a_recipe_makes_a_bundle_that_scores(data, pretrained, tmp_path, recipe, folds):
    arguments = ["--data", data, "--recipe", recipe, "--out", tmp_path, "--pretrained", pretrained]
    command("train", *arguments, "--epochs", 1)
    bundle = load_bundle(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(bundle.files)
    assert bundle.heads["adult"].svm.weights.shape == (folds, 1024)
    assert bundle.figures["test"]["heads"]["adult"]["auroc"] == 1
    used = [sum(bundle.training[part].values()) for part in ("train", "calibration")]
    assert (*used, bundle.figures["test"]["images"]) == (12, 4, 4)

    lines = command("score", "--json", "--model", tmp_path, data / "0.png", data / "1.png")
    clear, sick = map(json.loads, lines.splitlines())
    assert clear["score"] < 0.5 < sick["score"]
    with pytest.raises(CommandError, match="already holds a model"):
        command("train", *arguments)


def test_too_few_films_is_said_before_any_work(tmp_path):
    (tmp_path / "normal").mkdir()
    chest().save(tmp_path / "normal" / "a.png")
    with pytest.raises(CommandError, match="too few films"):
        command("train", "--data", tmp_path, "--out", tmp_path / "out", "--pretrained", "nowhere")


def test_the_folded_head_gives_scikit_learns_own_probabilities():
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.2
    features = rng.gamma(2, rng.uniform(0.01, 3, 1024), (400, 1024)).astype(np.float32)
    features[truth, :200] *= 1.3
    features[:, -1] = 0  # A dead channel
    unseen = features[300:]
    scaler, model = paper.fit(features[:300].copy(), truth[:300], unseen, truth[300:], seed=0)
    head, standard = fitting.folded(scaler, model), scaler.transform(unseen)
    margins = [fold.estimator.decision_function(standard) for fold in model.calibrated_classifiers_]
    assert len(margins) == 5
    assert head.probability(unseen) == pytest.approx(model.predict_proba(standard)[:, 1], abs=1e-5)
    assert head.margins(unseen).mean(axis=1) == pytest.approx(np.mean(margins, axis=0), abs=1e-5)


def test_the_paper_recipes_features_are_those_of_the_plain_pipeline(data, assessor):
    weights = assessor.bundle.backbone
    network = models.densenet121().features.eval()
    network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
    normalise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    prepare = transforms.Compose([transforms.Resize((224, 224)), transforms.ToTensor(), normalise])
    with torch.no_grad():
        plain = (
            network(prepare(Image.open(data / "1.png").convert("RGB"))[None]).relu().mean((2, 3))
        )
    ours = Extractor(weights, paper.PREPROCESSING).features([Shot(Example(data / "1.png", ""))], "")
    assert ours == pytest.approx(plain.numpy(), abs=2e-3)


@pytest.mark.thorough
def test_a_resumed_run_ends_as_an_unbroken_one(data, tmp_path, assessor, monkeypatch):
    monkeypatch.setattr(finetuning, "BATCH", 2)
    monkeypatch.setattr(finetuning, "STEPS_BETWEEN_CHECKPOINTS", 1)
    monkeypatch.setattr(finetuning, "best_device", lambda: torch.device("cpu"))
    shown = []

    class Interrupted(Lessons):
        def __getitem__(self, index):
            shown.append(index)
            if shown == [0, 1, 2]:
                raise KeyboardInterrupt
            return super().__getitem__(index)

    def run(kind, name):
        bundle, lessons = assessor.bundle, kind(read_examples(data), count=4, seed=1)
        weights = finetuning.finetune(
            bundle.backbone, bundle.preprocessing, lessons, tmp_path / name
        )
        return weights.backbone["conv0.weight"]

    with pytest.raises(KeyboardInterrupt):
        run(Interrupted, "broken.pt")
    resumed = run(Interrupted, "broken.pt")
    assert shown == [0, 1, 2, 2, 3]
    assert np.array_equal(resumed, run(Lessons, "whole.pt"))
    assert not np.allclose(resumed, assessor.bundle.backbone["conv0.weight"], atol=1e-5)


def test_a_fitted_gate_tells_films_from_other_images(data, tmp_path, assessor, monkeypatch):
    monkeypatch.setattr(gate_fitting, "FEWEST_OTHER_IMAGES", 5)
    others = []
    for n in range(6):
        Image.radial_gradient("L").crop((n * 9, 0, 256, 256)).save(tmp_path / f"{n}.png")
        others.append(Example(tmp_path / f"{n}.png", str(n), frontal_chest=False))
    films = read_examples(data)
    extractor = Extractor(assessor.bundle.backbone, assessor.bundle.preprocessing)
    gate = gate_fitting.fit_gate(films[:14] + others[:5], films[14:18], extractor, seed=0)
    film, other = extractor.features([Shot(films[19]), Shot(others[5])], "")
    assert gate.look(film) == "frontal_chest" != gate.look(other)


@pytest.mark.thorough
def test_evaluate_agrees_with_score_and_writes_its_page(data, tmp_path):
    figures = json.loads(
        command("evaluate", "--data", data, "--split=all", "--json", "--out", tmp_path)
    )
    lines = command("score", "--json", *(data / f"{n}.png" for n in range(20))).splitlines()
    scores = np.array([json.loads(line)["score"] for line in lines])
    adult = figures["heads"]["adult"]
    assert adult["auroc"] == pytest.approx(roc_auc_score(np.arange(20) % 2, scores))
    assert adult["operating_points"]["high"]["confusion"]["tp"] == (scores[1::2] >= 0.65).sum()
    assert adult["heat_map"]["peak_in_box"] == {"count": 10, "of": 10, "share": 1}
    assert figures["robustness"]["mishaps"]["upside down"]["put_right"]["count"] == 10

    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "Source: &lt;b&gt;Hill&lt;/b&gt;" in page
    for picture in ("adult-plots.png", "adult-missed-1.jpg", "adult-false-6.jpg"):
        assert f'src="{picture}"' in page
        assert Image.open(tmp_path / picture).width > 200
