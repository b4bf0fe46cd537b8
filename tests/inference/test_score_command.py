import csv
import json

import pytest
from django.core.management import CommandError

from tests.conftest import command
from tests.films import chest, dicom, encoded, with_opacity

RESULT = ["score", "margin", "tier", "side", "peak", "head"]


def score(*arguments):
    return [json.loads(line) for line in command("score", "--json", *arguments).splitlines()]


def test_every_file_in_a_folder_gets_its_line(tmp_path, assessor):
    (tmp_path / "deeper").mkdir()
    (tmp_path / "a.txt").write_bytes(encoded(with_opacity()))
    (tmp_path / "b.png").write_text("Not a picture")
    (tmp_path / "deeper" / "c").write_bytes(encoded(chest().resize((50, 50))))
    (tmp_path / ".DS_Store").write_text("Clutter")
    first, *rest = score(tmp_path, tmp_path / "missing.png")
    assert first["file"] == str(tmp_path / "a.txt")
    assert (first["status"], first["reason"], first["tier"]) == ("assessed", None, "HIGH")
    assert first["peak"] == pytest.approx([0.3, 0.55], abs=0.1)
    assert first["model"] == assessor.bundle.hash[:8]
    assert [line["reason"] for line in rest] == ["unsupported_type", "too_small", "unreadable"]
    assert {line["status"] for line in rest} == {"not_assessed"}
    assert {line[key] for line in rest for key in RESULT} == {None}


def test_the_age_comes_from_the_flag_or_else_the_header(tmp_path):
    (file := tmp_path / "film").write_bytes(dicom(PatientAge="003Y"))
    assert score(file)[0]["head"] == "child"
    assert score(file, "--age", 0)[0]["reason"] == "infant"


def test_plain_output_carries_the_disclaimer(tmp_path):
    (file := tmp_path / "film").write_bytes(encoded(with_opacity()))
    first, last = command("score", file).splitlines()
    assert first.startswith(f"{file}: HIGH, score 0.")
    assert "not a diagnosis" in last


def test_a_folder_that_is_no_model_is_a_clear_error(tmp_path):
    with pytest.raises(CommandError, match=r"bundle\.json"):
        score("film.png", "--model", tmp_path)


def test_public_dicom_files_are_scored_or_refused_as_listed(shared):
    with (shared / "dicom" / "expected.csv").open(encoding="utf-8") as table:
        expected = {str(shared / "dicom" / r["file"]): r["expect"] for r in csv.DictReader(table)}
    words = {"assessed": "score", "not_assessed": "refuse"}
    assert {line["file"]: words[line["status"]] for line in score(*expected)} == expected
