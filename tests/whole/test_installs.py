"""The committed code, installed from nothing in each way that the README names."""

import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.whole.journey import from_setup_link_to_pdf
from tests.whole.server import Server

pytestmark = pytest.mark.slow


def run(*command):
    subprocess.run(command, check=True)


@pytest.fixture
def folder(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    yield tmp_path
    shutil.rmtree(tmp_path)  # Each install is several gigabytes.


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(folder, source):
    clone, package = folder / "clone", f"git+{(folder / 'clone').as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", folder, clone)
        (package,) = folder.glob("*.whl")
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--quiet", package)
    shutil.rmtree(clone)
    with Server(folder, [folder / "venv/bin/pulmoscan"]) as server:
        from_setup_link_to_pdf(server)


def test_a_fresh_clone_runs_and_passes_its_tests(folder):
    with Server(folder, serve=[folder / "clone/bin/run"]) as server:
        from_setup_link_to_pdf(server)
    assert server.processes() == []
    run(folder / "clone/bin/test", "--quiet")
