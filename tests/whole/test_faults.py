"""Real processes under load. Every accepted film gets one result, within a minute of recovery."""

import os
import resource
import signal
import time
from contextlib import suppress

import pytest

from tests.films import another, encoded
from tests.peers import Postgres, Redis, Seaweed, wait_for
from tests.whole.load import Load
from tests.whole.server import FROM_CHECKOUT, Server, Worker

pytestmark = pytest.mark.thorough


def kill(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def limit_file_size(server, size):
    """To a process, a write past this limit fails as one to a full disk does."""
    for pid in server.processes():
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_on_one_machine(tmp_path):
    server = Server(tmp_path, DATABASE_URL="")
    server.add_member()
    with server:
        load = Load(server)
        with load.running():
            kill(server.scorers()[:1])
        load.check_each_has_one_result()

        with load.running():
            kill(server.processes())
            server.process.wait()
            server.__enter__()
        load.check_each_has_one_result()

        files, away = server.home / "files", server.home / "away"
        with load.running():
            load.refusals = 0
            limit_file_size(server, 4096)
            wait_for(lambda: load.refusals > 10)
            limit_file_size(server, resource.RLIM_INFINITY)
        load.check_each_has_one_result()

        for _ in range(20):
            load.send()
        files.rename(away)  # Its disk is unplugged, with films waiting.
        assert load.api.upload(another(1)).status_code == 503
        time.sleep(4)
        away.rename(files)
        load.check_each_has_one_result()
        load.check_every_file()


def test_a_film_that_kills_its_worker_is_given_up_and_holds_up_no_other(tmp_path):
    server = Server(tmp_path, DJANGO_SETTINGS_MODULE="tests.whole.poisoned")
    server.add_member()
    with server:
        api = server.api()
        poison, innocent = api.upload(encoded(kind="BMP")), api.upload(another(1))
        assert api.result(innocent)["status"] == "assessed"
        (film,) = api.result(poison, seconds=180)["films"]
    assert (film["status"], film["reason"]) == ("failed", "worker_died")
    assert "stopped three times" in film["explanation"]


@pytest.mark.parametrize("broker", ["database", "redis"])
def test_on_many_machines(tmp_path, broker):
    with Postgres() as postgres, Redis() as redis, Seaweed() as seaweed:
        shared = {
            "DATABASE_URL": postgres.url,
            "PULMOSCAN_SECRET_KEY": "shared",
            **seaweed.environment,
        }
        shared |= {"PULMOSCAN_WORKERS": "1", "REDIS_URL": redis.url if broker == "redis" else ""}
        web = Server(tmp_path / "web", serve=[*FROM_CHECKOUT, "serve", "--no-workers"], **shared)
        first, second = (Worker(tmp_path / name, **shared) for name in ("first", "second"))
        with first, second, web:
            web.add_member()
            wait_for(lambda: len(web.sql("select 1 from inference_heartbeat")) == 2)
            load = Load(web)

            def outage(peer):
                load.refusals = 0
                peer.stop()
                wait_for(lambda: peer is redis or load.refusals > 3)
                time.sleep(2)
                peer.start()

            def flush_redis():
                for _ in range(20):
                    redis.client.flushall()
                    time.sleep(0.05)

            faults = {
                "database": [lambda: outage(postgres), lambda: outage(seaweed)],
                "redis": [flush_redis, lambda: outage(redis), lambda: kill(first.scorers())],
            }
            for fault in faults[broker]:
                with load.running():
                    fault()
                load.check_each_has_one_result()
            load.check_every_file()
        for machine in (first, second):
            assert "is assessed" in machine.output()
        for machine in (web, first, second):
            assert list(machine.home.iterdir()) == []
