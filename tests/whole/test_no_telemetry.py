"""Watches the system calls of every process, so that a library written in C is seen too."""

import re

import pytest
import requests

from tests.films import REAL_DICOM
from tests.whole.server import FROM_CHECKOUT, Server

pytestmark = pytest.mark.thorough


def test_a_whole_run_opens_no_outside_connection(tmp_path):
    log = tmp_path / "calls"
    watch = ["strace", "-f", "-A", "--seccomp-bpf", "-e", "connect,sendto,sendmmsg,bind", "-o", log]
    server = Server(tmp_path, [*watch, *FROM_CHECKOUT])
    server.add_member("clinician")
    assert "adult head" in server.run("score", REAL_DICOM).stdout
    with server:
        api = server.api()
        study = api.result(api.upload(REAL_DICOM.with_name("RG1_J2KI.dcm").read_bytes()))
        reading = {"revision": study["revision"], "finding": "pneumonia"}
        assert requests.post(f"{api.studies}{study['id']}/sign/", reading, headers=api.headers).ok
        for path in ("register/", "api/v1/schema/", "api/v1/docs/", "api/v1/studies.csv"):
            assert api.get(f"{server.url}/{path}").ok
    calls = re.findall(
        r"(\w+)\(\d+, .*sa_family=AF_INET6?, sin6?_port=htons\((\d+)\)", log.read_text()
    )
    assert ("bind", str(server.port)) in calls
    assert {call for call, _ in calls} == {"bind"}
