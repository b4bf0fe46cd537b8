"""Backing up, restoring and moving, by the real commands."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
import requests

from tests.peers import Postgres, Seaweed, wait_for
from tests.whole.load import Load
from tests.whole.server import Server

pytestmark = pytest.mark.thorough
PASSING = ("upkeep_", "inference_heartbeat", "inference_chore", "django_q_", "sqlite_")


def plain(cell):
    """PostgreSQL keeps a JSON object's keys in an order of its own."""
    is_object = isinstance(cell, str) and cell.startswith('{"')
    return json.dumps(json.loads(cell), sort_keys=True) if is_object else cell


def rows(home):
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        tables = [
            name
            for (name,) in database.execute("select name from sqlite_master where type = 'table'")
        ]
        return {
            name: sorted(
                repr(list(map(plain, row))) for row in database.execute(f"select * from {name}")
            )
            for name in tables
            if not name.startswith((*PASSING, "django_migrations"))
        }


def files(home):
    found = (path for path in (home / "files").rglob("*") if path.is_file())
    return {path.relative_to(home): path.read_bytes() for path in found}


def assert_same(first, second):
    ours, theirs = rows(first), rows(second)
    assert [table for table in theirs if ours[table] != theirs[table]] == []
    assert files(first) == files(second)


def sign_one(load):
    study = load.api.get(f"{load.api.studies}{next(iter(load.accepted.values()))}/").json()
    reading = {"revision": study["revision"], "finding": "pneumonia", "impression": "Ünïcode 肺"}
    signed = requests.post(
        f"{load.api.studies}{study['id']}/sign/", reading, headers=load.api.headers
    )
    signed.raise_for_status()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A stopped installation. `during` was backed up under load, and `backup` at the end."""
    server = Server(tmp_path_factory.mktemp("source"), DATABASE_URL="")
    server.add_member("clinician")
    (nightly := server.folder / "nightly").mkdir()
    (server.home / "settings.env").write_text(
        f"PULMOSCAN_BACKUP_FOLDER={nightly}\nPULMOSCAN_IDLE_MINUTES=9\n"
    )
    with server:
        wait_for((nightly / "SHA256SUMS").exists)
        server.load = load = Load(server)
        with load.running():
            server.sent_before = set(load.accepted)
            server.run("backup", "during", check=True)
        load.check_each_has_one_result()
        sign_one(load)
        assert "Stop the server" in server.run("restore", "during", "--overwrite").stderr
    server.run("backup", "backup", check=True)
    return server


@pytest.fixture
def empty(tmp_path):
    return Server(tmp_path / "new", DATABASE_URL="")


def test_a_restore_gives_back_every_row_and_file_and_overwrites_only_if_asked(source, empty):
    backup = source.folder / "backup"
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=backup, check=True)
    assert "films that this server doesn't have" in empty.run("backup", backup).stderr
    empty.run("restore", backup, check=True)
    assert_same(empty.home, source.home)
    assert (empty.home / "secret_key").read_text() == (source.home / "secret_key").read_text()
    assert (empty.home / "settings.env").read_text().startswith("# PULMOSCAN_BACKUP_FOLDER")

    empty.run("createclinic", "New", "--slug=new", check=True)
    assert "already has data" in empty.run("restore", backup).stderr
    empty.run("restore", backup, "--overwrite", check=True)
    assert rows(empty.home) == rows(source.home)
    assert len(list(empty.home.glob("before-restore-*"))) == 1


def test_a_backup_made_under_load_is_whole(source, empty):
    empty.run("restore", source.folder / "during", check=True)
    load, held = source.load, {sha256 for (sha256,) in empty.sql("select sha256 from studies_film")}
    assert source.sent_before <= held
    assert "films that this server" in empty.run("backup", source.folder / "backup").stderr
    with empty:
        restored = Load(empty)
        restored.accepted = {sha256: load.accepted[sha256] for sha256 in held}
        restored.check_each_has_one_result()
        restored.check_every_file()


def test_only_new_files_are_copied_and_damage_is_found(source, empty, tmp_path):
    backup = shutil.copytree(source.folder / "backup", tmp_path / "copy")
    (stray := backup / "files/clinics/erased.png").write_bytes(b"No row names it")
    assert ", 0 of them new" in source.run("backup", backup).stdout
    assert not stray.exists()
    film = next(backup.rglob("*original.png"))
    film.write_bytes(b"rot")
    assert film.name in empty.run("restore", backup).stderr
    assert empty.sql("select count(*) from studies_film") == [(0,)]
    assert film.name in empty.run("restore", backup, "--skip-damaged", check=True).stderr
    assert "missing or changed on the server" in empty.run("backup", "second").stderr
    assert ", 1 of them new" in source.run("backup", backup, "--recheck").stdout
    assert "holds other files" in source.run("backup", tmp_path).stderr


def test_to_postgresql_and_s3_and_back_by_a_backup(source, empty, tmp_path):
    with Postgres() as postgres, Seaweed() as seaweed:
        key = (source.home / "secret_key").read_text()
        moved = Server(
            tmp_path / "moved",
            DATABASE_URL=postgres.url,
            PULMOSCAN_SECRET_KEY=key,
            **seaweed.environment,
        )
        moved.run("movefrom", source.home, check=True)
        moved.run("backup", tmp_path / "backup", check=True)
        with moved:
            load = Load(moved)
            load.accepted, load.numbers = dict(source.load.accepted), source.load.numbers
            load.send()
            load.check_each_has_one_result()
            load.check_every_file()
    empty.run("restore", tmp_path / "backup", check=True)
    assert_same(empty.home, source.home)


def test_a_database_is_copied_before_it_is_migrated_and_a_newer_one_is_refused(empty):
    empty.run("createclinic", "Hill", "--slug=hill", check=True)
    empty.run("migrate", "upkeep", "zero", check=True)
    with empty:
        (copy,) = empty.home.glob("before-upgrade-*")
    with closing(sqlite3.connect(copy)) as before:
        assert before.execute("select slug from accounts_clinic").fetchall() == [("hill",)]
        assert not before.execute(
            "select 1 from sqlite_master where name like 'upkeep%'"
        ).fetchall()
    empty.sql("insert into django_migrations values (null, 'studies', '9999_later', '2099-01-01')")
    assert "from a newer PulmoScan" in empty.run("serve", "--port=0", timeout=60).stderr
