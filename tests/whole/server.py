"""A real server, with its real workers, in a home of its own."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import requests

from tests.conftest import PASSWORD, ROOT

FROM_CHECKOUT = [sys.executable, ROOT / "manage.py"]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It didn't happen in time"
        time.sleep(0.05)
    return result


class Server:
    def __init__(self, folder, program=FROM_CHECKOUT, serve=None):
        self.folder, self.program, self.home = folder, program, folder / "home"
        self.serve, self.log = serve or [*program, "serve"], folder / "log"
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("DJANGO_SETTINGS_MODULE", "CI")
        }
        self.environment = inherited | {"PULMOSCAN_HOME": str(self.home)}
        self.options = {"env": self.environment, "cwd": folder, "text": True}

    def run(self, *arguments, **options):
        return subprocess.run(
            [*self.program, *arguments], capture_output=True, **self.options, **options
        )

    def __enter__(self):
        with self.log.open("w") as log:
            command = [*self.serve, "--port", "0"]
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, start_new_session=True, **self.options
            )
        try:
            wait_for(lambda: "Ctrl-C" in self.output() or self.process.poll() is not None, 900)
            assert self.process.poll() is None, self.output()
            self.url = re.search(r"http://[\d.:]+", self.output())[0]
            wait_for(lambda: requests.get(f"{self.url}/healthz").ok)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)  # As a terminal does on Ctrl-C
            self.process.wait(30)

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


class Api:
    def __init__(self, studies, headers):
        self.studies, self.headers = studies, headers

    def get(self, url):
        return requests.get(url, headers=self.headers)

    def upload(self, data, **fields):
        return requests.post(self.studies, fields, files={"file": data}, headers=self.headers)

    def result(self, accepted):
        def finished():
            study = self.get(f"{self.studies}{accepted.json()['id']}/").json()
            return study["status"] != "queued" and study

        return wait_for(finished)
