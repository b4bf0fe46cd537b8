"""Senders that keep uploading whatever happens, as a careful client does."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event

import requests

from tests.films import encoded
from tests.peers import wait_for


class Load:
    def __init__(self, server):
        self.server, self.api = server, server.api()
        self.film, self.numbers, self.accepted, self.refusals = encoded(), count(1), {}, 0

    def send(self):
        """Until it is told "accepted". Bytes after the picture's end make each film a new one."""
        number = next(self.numbers)
        data = self.film + b"%d" % number
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if (answer := self.api.upload(data, patient_number=f"P{number}")).ok:
                    self.accepted[hashlib.sha256(data).hexdigest()] = answer.json()["id"]
                    return
            self.refusals += 1
            time.sleep(0.3)
        raise AssertionError("The server never took the film")

    @contextmanager
    def running(self):
        """Films are on their way when the block starts, and more follow it."""
        done = Event()

        def keep_sending():
            while not done.wait(0.02):
                self.send()

        def wait_for_more():
            target = len(self.accepted) + 10
            wait_for(lambda: len(self.accepted) >= target, 120)

        with ThreadPoolExecutor(2) as pool:
            senders = [pool.submit(keep_sending) for _ in range(2)]
            try:
                wait_for_more()
                yield
                wait_for_more()
            finally:
                done.set()
        for sender in senders:
            sender.result()

    def check_each_has_one_result(self):
        sql = self.server.sql
        wait_for(lambda: not sql("select 1 from studies_film where status = 'queued' limit 1"), 60)
        results = sql(
            "select f.sha256, f.status, count(a.id) from studies_film f "
            "left join inference_analysis a on a.film_id = f.id group by f.id, f.sha256, f.status"
        )
        assert sorted(results) == sorted((each, "assessed", 1) for each in self.accepted)
        assert sql("select count(*) from studies_study") == [(len(self.accepted),)]

    def check_every_file(self):
        for sha256, study in self.accepted.items():
            (film,) = self.api.get(f"{self.api.studies}{study}/").json()["films"]
            assert hashlib.sha256(self.api.get(film["original_url"]).content).hexdigest() == sha256
            assert self.api.get(film["preview_url"]).ok
