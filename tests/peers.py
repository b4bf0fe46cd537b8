"""Real PostgreSQL, Redis and SeaweedFS, on loopback and in folders that are thrown away.

`python -m tests.peers COMMAND` runs a command with DATABASE_URL set to such a PostgreSQL.
"""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import boto3
import psycopg
import redis

BLOCK = 500


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It didn't happen in time"
        time.sleep(0.05)
    return result


def _unused_ports():
    """From a block that this process claims by listening on its first port.

    The blocks lie below the system's own range, from which any outgoing connection could take a
    port before its server has started, or while it is stopped.
    """
    for first in range(20_000, 32_000, BLOCK):
        with suppress(OSError), socket.create_server(("127.0.0.1", first)):
            for port in itertools.cycle(range(first + 1, first + BLOCK)):
                with suppress(OSError):
                    socket.create_server(("127.0.0.1", port)).close()
                    yield port


free_port = _unused_ports().__next__


def new_database(url):
    name = f"db_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(f"create database {name}")
    return f"{url.rpartition('/')[0]}/{name}"


class Peer:
    user, stop_with = None, signal.SIGKILL

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp()), free_port()
        self.options, self.log = {"user": self.user, "cwd": self.folder}, self.folder / "log"
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, **self.options)
        wait_for(self._answers, 120)

    def stop(self):
        self.process.send_signal(self.stop_with)
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, f"It ended:\n{self.log.read_text()[-3000:]}"
        with suppress(Exception):
            self.greet()
            return True
        return False


class Postgres(Peer):
    user = "postgres" if os.geteuid() == 0 else None  # It won't run as root.
    stop_with = signal.SIGQUIT  # As in a crash

    def prepare(self):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        if self.user:
            shutil.chown(self.folder, self.user)
        made = [self.programs / "initdb", "data", "-Upostgres", "-Atrust", "-EUTF8", "-N"]
        subprocess.run(made, check=True, stdout=subprocess.DEVNULL, **self.options)

    def command(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.programs / "postgres", "-D", "data", "-F", *where]

    def greet(self):
        psycopg.connect(self.url).close()


class Redis(Peer):
    def prepare(self):
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.from_url(self.url)

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def greet(self):
        self.client.ping()


class Seaweed(Peer):
    """It checks signatures, as S3 does."""

    def prepare(self):
        keys = {"accessKey": "test", "secretKey": uuid.uuid4().hex}
        user = {
            "name": "test",
            "credentials": [keys],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        parts = ("master", "volume", "filer")
        self.ports = [
            *(f"-{part}.port{kind}={free_port()}" for part in parts for kind in ("", ".grpc")),
            *(f"-s3.port={self.port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0"),
        ]
        self.environment = {
            "PULMOSCAN_BUCKET": "films",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        session = boto3.Session(*keys.values(), region_name="us-east-1")
        service = session.resource("s3", endpoint_url=self.environment["AWS_ENDPOINT_URL"])
        self.bucket = service.Bucket("films")

    def command(self):
        weed = shutil.which("weed", path=f"{sys.prefix}/seaweedfs/bin:{os.environ['PATH']}")
        assert weed, "SeaweedFS isn't installed. Run: bin/setup --thorough"
        small = ["-master.volumeSizeLimitMB=256", "-volume.max=20", "-master.telemetry=false"]
        here = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", *self.ports]
        return [weed, "server", "-s3", "-s3.config=s3.json", *small, *here]

    def greet(self):
        with suppress(self.bucket.meta.client.exceptions.ClientError):
            self.bucket.create()
        self.bucket.put_object(Key="greeting", Body=os.urandom(4096)).delete()


if __name__ == "__main__":
    with Postgres() as postgres:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url}))
