import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from django.core.management import CommandError
from django_scopes import scopes_disabled

from apps.accounts.services import create_user
from apps.inference import registry
from apps.inference.engine.bundle import load_bundle
from apps.inference.models import Analysis, InstalledModel
from tests.conftest import PASSWORD, command, sign_in_with_both_factors, trail, work
from tests.films import another

SHIPPED = load_bundle()
NEWER = replace(SHIPPED, recipe="newer")


@pytest.fixture
def folder(tmp_path):
    NEWER.save(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def scored_by(send):
    """Sends a new film, and gives the hash of the model that scored it."""
    numbers = iter(range(99))

    def scored_by(**details):
        work(study := send(another(next(numbers)), **details))
        with scopes_disabled():
            return Analysis.objects.get(film__study=study).model_id

    return scored_by


def damage(path):
    path.write_bytes(path.read_bytes()[:-4] + b"oops")


def test_install_switch_and_switch_back(folder, scored_by):
    command("installmodel", folder)
    shutil.rmtree(folder)
    assert scored_by() == SHIPPED.hash
    command("usemodel", NEWER.hash[:8])
    assert scored_by() == NEWER.hash
    command("usemodel", SHIPPED.hash[:8])
    assert scored_by() == SHIPPED.hash


def test_one_clinic_can_switch_alone(folder, scored_by, other_clinic):
    command("installmodel", folder)
    assert "in use at lake" in command("usemodel", NEWER.hash, "--clinic", "lake")
    assert (scored_by(), scored_by(to=other_clinic)) == (SHIPPED.hash, NEWER.hash)


def test_a_switch_is_in_the_trail_of_each_clinic_that_it_changes(folder, clinic, other_clinic):
    command("installmodel", folder)
    command("usemodel", NEWER.hash, "--clinic", "lake")
    assert (trail(clinic), trail(other_clinic)) == ([], ["model_switched"])
    command("usemodel", NEWER.hash)
    assert trail(clinic) == trail(other_clinic) == ["model_switched"]


def test_a_damaged_bundle_is_not_installed(db, folder):
    damage(folder / "backbone.safetensors")
    with pytest.raises(CommandError, match="damaged"):
        command("installmodel", folder)
    assert InstalledModel.objects.count() == 1


def test_a_bundle_damaged_in_storage_is_not_adopted_until_mended(folder, scored_by, settings):
    command("installmodel", folder)
    damage(settings.MEDIA_ROOT / "models" / NEWER.hash / "heads.safetensors")
    with pytest.raises(CommandError, match="damaged"):
        command("usemodel", NEWER.hash)
    assert scored_by() == SHIPPED.hash
    command("installmodel", folder)
    command("usemodel", NEWER.hash)
    assert scored_by() == NEWER.hash


def test_an_upgraded_package_changes_no_clinics_model(scored_by, monkeypatch):
    monkeypatch.setattr(registry, "load_bundle", lambda: NEWER)
    assert registry.install_shipped().hash == NEWER.hash
    assert scored_by() == SHIPPED.hash


def test_a_bundle_with_no_gate_serves_behind_the_shipped_one(scored_by, send):
    model = registry.install(bundle=replace(SHIPPED, gate=None))
    registry.adopt(model=model)
    assert (scored_by(), model.gatekeeper_id) == (model.hash, SHIPPED.hash)


def test_the_operator_installs_and_switches_in_the_admin(client, folder, scored_by, tmp_path):
    operator = create_user(email="op@example.org", password=PASSWORD, operator=True)
    sign_in_with_both_factors(client, operator)
    models = "/admin/inference/installedmodel/"

    def upload():
        archive = Path(shutil.make_archive(tmp_path / "zip", "zip", tmp_path, folder.name))
        with archive.open("rb") as file:
            return client.post(models + "add/", {"bundle": file}, follow=True).text

    assert "added successfully" in upload()
    assert "Model card" in client.get(f"{models}{NEWER.hash}/change/").text
    client.post(models, {"action": "use_for_every_clinic", "_selected_action": NEWER.hash})
    assert scored_by() == NEWER.hash
    damage(folder / "figures.json")
    assert "The model is damaged" in upload()
