import json
import shutil

import pytest

from apps.inference.engine.bundle import SHIPPED, BundleError, load_bundle
from tests.conftest import ROOT, command


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "model")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "bundle.json").read_text())
    change(manifest)
    (folder / "bundle.json").write_text(json.dumps(manifest))


def test_the_shipped_bundle_is_small_and_holds_no_pickle():
    files = list(SHIPPED.iterdir())
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert sum(file.stat().st_size for file in files) < 16_000_000


@pytest.mark.parametrize("name", sorted(file.name for file in SHIPPED.iterdir()))
def test_one_changed_bit_or_a_missing_file_is_found(folder, name):
    content = bytearray((folder / name).read_bytes())
    content[len(content) // 2] ^= 1
    (folder / name).write_bytes(content)
    with pytest.raises(BundleError, match="damaged"):
        load_bundle(folder)
    (folder / name).unlink()
    with pytest.raises(BundleError, match=name):
        load_bundle(folder)


def test_the_hash_covers_the_cut_points(folder):
    edit_manifest(folder, lambda m: m["heads"]["adult"]["cut_points"]["screening"].update(low=0.6))
    with pytest.raises(BundleError, match="hash"):
        load_bundle(folder)


def test_a_newer_format_is_named(folder):
    edit_manifest(folder, lambda manifest: manifest.update(format=2))
    with pytest.raises(BundleError, match="Upgrade"):
        load_bundle(folder)


def test_the_card_in_the_docs_is_the_shipped_models():
    assert (ROOT / "docs" / "model-card.md").read_text(encoding="utf-8") == command("modelcard")
