"""A real server with its DICOM listener, and real programs to call it: DCMTK and Orthanc."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager, suppress

import requests

from tests.peers import free_port, wait_for
from tests.whole.server import FROM_CHECKOUT, Server

PRELUDE = """
from django_scopes import scopes_disabled
from apps.accounts.models import *
from apps.exchange.models import *
with scopes_disabled():
    hill = Clinic.objects.get(slug="hill")
"""


def dcmtk(program):
    """pynetdicom installs programs of the same names."""
    return shutil.which(program, path="/usr/local/bin:/usr/bin")


class Hospital(Server):
    def __init__(self, folder, *flags):
        serve = [*FROM_CHECKOUT, "serve", "--dicom-port", "0", *flags]
        # Always on SQLite, in whose words these tests look at rows and cause a fault
        super().__init__(folder, serve=serve, PULMOSCAN_WORKERS="1", DATABASE_URL="")
        self.add_member("clinician")

    @property
    def dicom_port(self):
        return int(re.search(r"DICOM is on [\d.]+, port (\d+)", self.output())[1])

    def set_up(self, *statements):
        script = PRELUDE + "".join(f"    {statement}\n" for statement in statements)
        done = self.run("shell", "--no-imports", "-c", script)
        assert done.returncode == 0, done.stderr

    def call(self, program, *arguments, calling="CONSOLE", called="PULMOSCAN"):
        """Gives what the DCMTK program said."""
        titles = ["-v", "-aet", calling, "-aec", called, "127.0.0.1", str(self.dicom_port)]
        command = [dcmtk(program), *titles, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        return done.stdout + done.stderr

    def file(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name


def adding_device(title, clinic="hill", address="127.0.0.1", approved=True):
    fields = {"name": title, "calling_title": title, "address": address, "is_approved": approved}
    return f"Device.objects.create(clinic={clinic}, **{fields!r})"


def adding_destination(kind, port, **more):
    host = f"AllowedHost.objects.create(clinic=hill, name='127.0.0.1', port={port}, uses_tls=False)"
    fields = {"name": kind, "kind": kind, **more}
    return f"Destination.objects.create(clinic=hill, host={host}, **{fields!r})"


@contextmanager
def orthanc(folder, dicom_port, pulmoscan_port, script):
    """Gives its REST address."""
    (folder / "forward.lua").write_text(script)
    url = f"http://127.0.0.1:{(http_port := free_port())}"
    configuration = {
        "StorageDirectory": str(folder / "orthanc"),
        "HttpPort": http_port,
        "RemoteAccessAllowed": False,
        "DicomAet": "ORTHANC",
        "DicomPort": dicom_port,
        "DicomModalities": {"pulmoscan": ["PULMOSCAN", "127.0.0.1", pulmoscan_port]},
        "LuaScripts": [str(folder / "forward.lua")],
    }
    (folder / "orthanc.json").write_text(json.dumps(configuration))
    command = [shutil.which("Orthanc") or "/usr/sbin/Orthanc", folder / "orthanc.json"]

    def is_up():
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/system").ok

    with (
        (folder / "orthanc.log").open("w") as log,
        subprocess.Popen(command, stderr=log) as process,
    ):
        try:
            wait_for(is_up)
            yield url
        finally:
            process.terminate()
