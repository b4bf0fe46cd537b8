import json
import re
from dataclasses import replace

import pytest
from django.core.management import CommandError
from PIL import Image

from apps.inference.engine.bundle import SHIPPED, load_bundle
from tests.conftest import command
from tests.films import chest, with_opacity


def rows(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


@pytest.fixture
def data(tmp_path):
    for name, film in (("normal", chest()), ("pneumonia", with_opacity())):
        (tmp_path / "data" / name).mkdir(parents=True)
        film.save(tmp_path / "data" / name / "film.png")
    return tmp_path / "data"


def saved(folder, **changes):
    replace(load_bundle(), **changes).save(folder)
    return folder


@pytest.mark.thorough
def test_it_runs_each_model_on_the_same_films(data, tmp_path):
    adult = load_bundle().heads["adult"]
    backwards = replace(adult, svm=replace(adult.svm, weights=-adult.svm.weights))
    other = saved(tmp_path / "other", heads={"adult": backwards}, gate=None)
    out = tmp_path / "out"
    table = command("compare", "shipped", other, "--data", data, "--split=all", "--out", out)
    first, second = rows(table)
    lines = command("score", "--json", data).splitlines()
    clear, sick = (json.loads(line)["score"] for line in lines)
    assert float(first[3].split()[0]) == ((clear < 0.5) + (sick >= 0.5)) / 2
    assert [float(row[4].split()[0]) for row in (first, second)] == [sick > clear, sick < clear]
    assert first[2] == second[2] == "2"
    size = sum(file.stat().st_size for file in SHIPPED.iterdir())
    assert float(first[5]) == pytest.approx(size / 1e6, abs=0.05)
    assert re.fullmatch(r"\d+", first[6])
    assert (out / "comparison.md").read_text() == table
    assert Image.open(out / "comparison.png").width > 200


def test_without_data_it_reads_what_each_model_holds():
    adult, child = rows(command("compare", "shipped"))
    card = command("modelcard")
    assert (adult[0], adult[2], child[0], child[2]) == ("adult", "719", "child", "624")
    assert adult[3] in card
    assert child[4] in card
    assert adult[6] == "not run"


def test_figures_from_other_labels_or_from_no_films_are_refused(tmp_path):
    other = saved(tmp_path, training={"label": "nih"})
    with pytest.raises(CommandError, match="other films or labels"):
        command("compare", "shipped", other)
    with pytest.raises(CommandError, match="no figures for the train split"):
        command("compare", "shipped", "--split=train")


def test_a_model_with_no_head_for_the_films_is_named_before_any_work(data, tmp_path):
    other = saved(tmp_path / "other", heads={"child": load_bundle().heads["child"]})
    with pytest.raises(CommandError, match="has heads for: child"):
        command("compare", "shipped", other, "--data", data, "--split=all")
