"""A real server, with its real workers, in a home of its own."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import requests

from tests.conftest import PASSWORD, ROOT
from tests.peers import free_port, new_database, wait_for

FROM_CHECKOUT = [sys.executable, ROOT / "manage.py"]


class Server:
    """If the tests are running on PostgreSQL, it gets a database of its own there."""

    def __init__(self, folder, program=FROM_CHECKOUT, serve=None, **environment):
        self.folder, self.program, self.home = folder, program, folder / "home"
        self.serve, self.log = serve or [*program, "serve"], folder / "log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("DJANGO_SETTINGS_MODULE", "CI")
        }
        if inherited.get("DATABASE_URL") and "DATABASE_URL" not in environment:
            inherited["DATABASE_URL"] = new_database(inherited["DATABASE_URL"])
        self.environment = inherited | {"PULMOSCAN_HOME": str(self.home)} | environment
        self.options = {"env": self.environment, "cwd": folder, "text": True}
        folder.mkdir(parents=True, exist_ok=True)

    def sql(self, statement):
        url = self.environment.get("DATABASE_URL")
        database = psycopg.connect(url) if url else sqlite3.connect(self.home / "db.sqlite3", 30)
        with closing(database), database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def run(self, *arguments, **options):
        return subprocess.run(
            [*self.program, *arguments], capture_output=True, **self.options, **options
        )

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command(), stdout=log, stderr=log, start_new_session=True, **self.options
            )
        try:
            wait_for(lambda: "Ctrl-C" in self.output() or self.process.poll() is not None, 900)
            assert self.process.poll() is None, self.output()
            wait_for(self.is_ready)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)  # As a terminal does on Ctrl-C
            self.process.wait(30)

    def command(self):
        return [*self.serve, "--port", str(self.port)]

    def is_ready(self):
        return "--no-workers" in self.serve or requests.get(f"{self.url}/healthz").ok

    def scorers(self):
        """The processes that have a model in them."""
        maps = {pid: Path(f"/proc/{pid}/maps").read_text() for pid in self.processes()}
        return [pid for pid in maps if "libopenvino" in maps[pid] or "libtorch" in maps[pid]]

    def output(self):
        return self.log.read_text()

    def processes(self):
        """Every living process with this home."""
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            try:
                if f"PULMOSCAN_HOME={self.home}\0".encode() in path.read_bytes():
                    found.append(int(path.parent.name))
            except OSError:
                continue
        return found

    def add_member(self, role="technician", email="t@example.org", name=""):
        self.run("createclinic", "Hill Clinic", "--slug", "hill")
        member = [email, "--clinic=hill", f"--role={role}", f"--name={name}", "--password-stdin"]
        self.run("adduser", *member, input=PASSWORD, check=True)

    def api(self, bearer=None):
        login = {"email": "t@example.org", "password": PASSWORD}
        bearer = bearer or requests.post(f"{self.url}/api/v1/token/", json=login).json()["access"]
        return Api(f"{self.url}/api/v1/studies/", {"Authorization": f"Bearer {bearer}"})


class Worker(Server):
    """Another machine, which runs workers alone."""

    def command(self):
        return [*self.program, "worker"]

    def is_ready(self):
        return True


class Api:
    def __init__(self, studies, headers):
        self.studies, self.headers = studies, headers

    def get(self, url):
        return requests.get(url, headers=self.headers)

    def upload(self, data, **fields):
        return requests.post(self.studies, fields, files={"file": data}, headers=self.headers)

    def result(self, accepted, seconds=60):
        return self.finished(accepted.json()["id"], seconds)

    def finished(self, pk, seconds=60):
        def settled():
            study = self.get(f"{self.studies}{pk}/").json()
            return study["status"] != "queued" and study

        return wait_for(settled, seconds)
