"""What each release stored opens whole: as a home that is upgraded, and as a backup."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.whole.server import Server

pytestmark = pytest.mark.thorough
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/FORMAT"))
KEPT = ("accounts_", "studies_", "reports_", "inference_analysis", "exchange_", "otp_")


def as_a_home(stored, server):
    shutil.copytree(stored / "files", server.home / "files")
    shutil.copy(next(stored.glob("database-*")), server.home / "db.sqlite3")
    shutil.copy(stored / "secret_key", server.home)
    server.run("usemodel", check=True)  # Any command migrates.


def as_a_backup(stored, server):
    server.run("restore", stored, check=True)


@pytest.mark.parametrize("opened", [as_a_home, as_a_backup])
@pytest.mark.parametrize("stored", RELEASES, ids=lambda path: path.name)
def test_it_opens_whole(stored, opened, tmp_path):
    server = Server(tmp_path, DATABASE_URL="")
    opened(stored, server)
    address = f"{next(stored.glob('database-*')).as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as before:
        for (table,) in before.execute("select name from sqlite_master where type = 'table'"):
            if table.startswith(KEPT):
                rows = before.execute(f"select * from {table}")
                columns = ", ".join(f'{table}."{column[0]}"' for column in rows.description)
                assert set(server.sql(f"select {columns} from {table}")) == set(rows), table

    with server:
        api = server.api()
        queued, in_doubt, prior, signed = api.get(api.studies).json()["results"]
        assert (in_doubt["patient"], prior["patient"]["name"]) == (None, "Prueba Ñ 试验")
        assert (signed["standing"], signed["finding"]) == ("amended", "indeterminate")
        (report,), (film,) = signed["reports"], signed["films"]
        for frozen in (report, *report["addenda"]):
            pdf = api.get(frozen["pdf_url"]).content
            assert hashlib.sha256(pdf).hexdigest() == frozen["pdf_sha256"]
        assert all(api.get(film[name]).ok for name in film if name.endswith("_url"))
        assert api.get(in_doubt["report_url"]).content.startswith(b"%PDF")
        assert api.finished(queued["id"])["status"] in ("assessed", "not_assessed")
    server.run("verify", signed["id"], check=True)


def test_there_is_a_release_to_open():
    assert RELEASES
