"""Times a film's way through `score` and the API against the baseline, in one run.

Usage: python benchmarks/films.py FOLDER [--films 5000], where FOLDER has 1024 px JPEG chest films.
"""

import argparse
import http.client
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

import numpy as np
import pydicom
from baseline import baseline_seconds
from harness import megabytes, show, timed
from PIL import Image
from pydicom import uid
from urllib3 import encode_multipart_formdata

from tests.films import dicom
from tests.peers import wait_for
from tests.whole.server import Server

SCORED, IMPORTED, IDLE = 1000, 1000, 20
numbers = count(1)


class Sender:
    """A light client, since it shares the cores with the server."""

    def __init__(self, server):
        self.server, self.headers = server, server.api().headers

    def ask(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port)
        connection.request(method, f"/api/v1/studies/{path}", body, self.headers | headers)
        response = connection.getresponse()
        assert response.status < 300, response.read()
        return response.read()

    def upload(self, data):
        """Each goes to a new patient. Bytes after its end make each film a new one."""
        number = next(numbers)
        padding = b"\xfc\xff\xfc\xffOB\0\0\x08\0\0\0%08d" % number  # DICOM's own, for both kinds
        fields = {"patient_number": str(number), "file": ("film", data + padding)}
        body, kind = encode_multipart_formdata(fields)
        return json.loads(self.ask("POST", "", body, **{"Content-Type": kind}))["id"]

    def result(self, data):
        study = self.upload(data)
        while (status := json.loads(self.ask("GET", f"{study}/"))["status"]) == "queued":
            time.sleep(0.01)
        assert status == "assessed"
        return study


def drained(server):
    while server.sql("select 1 from studies_film where status = 'queued' limit 1"):
        time.sleep(0.1)


def large_dicoms(path):
    film = Image.open(path).convert("F").resize((3000, 3000), Image.Resampling.BICUBIC)
    noise = np.random.default_rng(0).normal(0, 12, (3000, 3000))
    pixels = (np.asarray(film) * 16 + noise).clip(0, 4095).astype(np.uint16)
    return [
        dicom(pixels, syntax, BitsStored=12)
        for syntax in (uid.ExplicitVRLittleEndian, uid.JPEG2000Lossless)
    ]


def idle(sender, films):
    studies, (plain, packed) = [], large_dicoms(BytesIO(films[0]))

    def wait(data):
        time.sleep(0.1)
        return timed(lambda: studies.append(sender.result(data)))

    yield "Idle, upload to result, 1024 px JPEG", median(map(wait, islice(cycle(films), IDLE)))
    yield "A PDF, first time", median(timed(sender.ask, "GET", f"{s}/report/") for s in studies)
    yield "Idle, 3,000 px DICOM, uncompressed", median(wait(plain) for _ in range(7))
    yield "Idle, 3,000 px DICOM, JPEG 2000", median(wait(packed) for _ in range(5))
    yield "The JPEG 2000 decoder alone", timed(lambda: pydicom.dcmread(BytesIO(packed)).pixel_array)


def beside_an_import(server, sender, films):
    (folder := server.folder / "import").mkdir()
    for number, data in enumerate(islice(cycle(films), IMPORTED)):
        (folder / f"{number}.jpg").write_bytes(data + b"%d" % number)
    server.run("createclinic", "Other", "--slug=other", check=True)
    waits, start = [], time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(server.run, "importfilms", folder, "--clinic=other", check=True)
        wait_for(lambda: server.sql("select 1 from studies_film where status = 'queued' limit 1"))
        while not running.done() or server.sql(
            "select 1 from studies_film where status = 'queued' limit 1"
        ):
            waits.append(timed(sender.result, films[len(waits) % len(films)]))
            time.sleep(1)
    yield (
        f"`importfilms` to results, a film of {IMPORTED:,}",
        (time.perf_counter() - start) / IMPORTED,
    )
    yield "Another clinic's upload meanwhile, median", median(waits)
    yield "Another clinic's upload meanwhile, longest", max(waits)


def sustained(server, sender, films, total, memory):
    def some(how_many):
        with ThreadPoolExecutor(2) as senders:
            list(senders.map(sender.upload, islice(cycle(films), how_many)))
        drained(server)

    seconds = 0
    for how_many, done in [(total // 10, total // 10), (total - total // 10, total)]:
        seconds += timed(some, how_many)
        sizes = [megabytes(server.process.pid), max(map(megabytes, server.scorers()))]
        memory.append([f"After {done:,} more films", *(f"{size:.0f}" for size in sizes)])
    yield f"Sustained, upload to result, a film of {total:,}", seconds / total


def measure(server, paths, total, memory):
    films = [path.read_bytes() for path in paths]
    yield "`score`, one film, with start-up", timed(server.run, "score", paths[0], check=True)
    many = list(islice(cycle(paths), SCORED))
    yield (
        f"`score`, a film of {SCORED:,}, with start-up",
        timed(server.run, "score", *many, check=True) / SCORED,
    )
    server.add_member()
    with server:
        pass
    start = time.perf_counter()
    with server:
        yield "Second start, to healthy", time.perf_counter() - start
        wait_for(
            lambda: len(server.sql("select 1 from inference_heartbeat")) >= len(server.scorers())
        )
        sender = Sender(server)
        yield from idle(sender, films)
        yield from beside_an_import(server, sender, films)
        yield from sustained(server, Sender(server), films, total, memory)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--films", type=int, default=5000, help="in the sustained run")
    options, memory = parser.parse_args(), []
    paths = sorted(options.folder.resolve().glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        baseline = baseline_seconds(list(islice(cycle(paths), 60)), Path(scratch))
        found = [
            ("Baseline, a film", baseline),
            *measure(Server(Path(scratch)), paths, options.films, memory),
        ]
    rows = [
        [
            name,
            f"{s * 1000:,.0f}",
            f"{s / baseline:.2f}",
            f"{baseline / s:.2f}" * ("a film of" in name),
        ]
        for name, s in found
    ]
    show(["", "ms", "In baseline films", "Times as fast"], rows)
    show(["Memory, MB", "Web process", "Largest worker"], memory)


if __name__ == "__main__":
    main()
