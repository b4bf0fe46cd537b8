import http.client
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import requests

from tests.films import REAL_DICOM, another, encoded
from tests.whole.server import Server, wait_for


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    server.add_member()
    with server:
        yield server
    assert "Traceback" not in server.output()


def assert_same_as_score(server, paths):
    api = server.api()
    accepted = [api.upload(path.read_bytes()) for path in paths]
    lines = server.run("score", "--json", *paths, check=True).stdout.splitlines()
    for response, line in zip(accepted, map(json.loads, lines), strict=True):
        study = api.result(response)
        assert (response.status_code, study["status"]) == (201, "assessed")
        for key in ("score", "margin", "tier", "side", "head"):
            assert study[key] == pytest.approx(line[key], abs=1e-6), (line["file"], key)


def test_the_api_gives_the_score_that_the_command_gives(server, tmp_path):
    (tmp_path / "film.jpg").write_bytes(encoded(kind="JPEG"))
    assert_same_as_score(server, [REAL_DICOM, tmp_path / "film.jpg"])


def test_so_it_does_for_the_public_samples(server, shared):
    paths = sorted((shared / "samples").iterdir())
    assert len(paths) == 21
    assert_same_as_score(server, paths)


def test_one_film_sent_eight_times_at_once_is_one_study(server):
    api, data = server.api(), another(1)
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda _: api.upload(data, patient_number="R1"), range(8)))
    assert sorted(response.status_code for response in responses) == [200] * 7 + [201]
    assert len({response.json()["id"] for response in responses}) == 1
    assert [path.read_bytes() for path in server.home.rglob("*original.png")].count(data) == 1


def test_a_body_over_the_limit_is_refused_before_it_is_sent(server):
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/api/v1/studies/", headers={"Content-Length": str(300 << 20)})
        answer = connection.getresponse()
        assert (answer.status, json.load(answer)["reason"]) == (413, "too_large")


def test_idle_connections_dont_keep_others_out(server):
    host, port = server.url.removeprefix("http://").split(":")
    with ExitStack() as idle:
        for _ in range(200):
            idle.enter_context(socket.create_connection((host, port)))
        assert requests.get(f"{server.url}/healthz", timeout=20).ok


def test_the_defaults_are_private(server):
    assert server.home.stat().st_mode & 0o777 == 0o700
    assert "DEBUG" not in requests.get(f"{server.url}/nowhere").text
    ((stored,),) = server.sql("select password from accounts_user")
    assert stored.startswith("bcrypt")
    refused = server.run("serve", "--host", "0.0.0.0", "--port", "0", timeout=30)
    assert "--allow-plain-http" in refused.stderr


def test_a_port_in_use_is_a_clear_error(server):
    refused = server.run("serve", "--port", server.url.rpartition(":")[2], timeout=30)
    assert (refused.returncode, "Try another --port" in refused.stderr) == (1, True)


def test_the_web_process_loads_no_model_runtime(server):
    api = server.api()
    assert api.get(api.result(api.upload(another(2)))["report_url"]).ok
    libraries = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "libpango" in libraries
    assert "libtorch" not in libraries
    assert "libopenvino" not in libraries


@pytest.mark.thorough
def test_ctrl_c_stops_every_process_and_a_restart_finishes_the_work(tmp_path):
    server = Server(tmp_path)
    server.add_member()
    with server:
        assert len(server.processes()) > 3
        api = server.api()
        accepted = [api.upload(another(number)) for number in range(8)]
    assert (server.process.returncode, server.processes()) == (0, [])
    assert "Traceback" not in server.output()

    with server:
        assert {api.result(response)["status"] for response in accepted} == {"assessed"}
        os.kill(server.process.pid, signal.SIGKILL)
        server.process.wait()
        wait_for(lambda: not server.processes())


@pytest.mark.thorough
def test_work_goes_on_after_idle_workers_are_killed(tmp_path):
    server = Server(tmp_path)
    server.add_member()
    with server:
        workers = server.scorers()
        assert workers
        for pid in workers:
            os.kill(pid, signal.SIGKILL)
        api = server.api()
        assert api.result(api.upload(encoded()))["status"] == "assessed"
    assert server.processes() == []
