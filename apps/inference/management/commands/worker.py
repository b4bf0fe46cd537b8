import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
import uuid
from argparse import SUPPRESS
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connections
from django_q.cluster import Cluster
from django_q.signals import post_spawn

from apps.accounts.management.base import DatabaseCommand
from apps.inference import chores, queue, registry, tasks
from apps.inference.models import Heartbeat
from apps.inference.supervisor import Workers

logger = logging.getLogger(__name__)


class Command(DatabaseCommand):
    help = "Runs the django-q workers, one for each core. `serve` does so too."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, supervised: bool, **options: Any) -> None:
        if supervised:
            return self._run_cluster()
        registry.install_shipped()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), Workers():
            self.stdout.write("The workers are starting. Press Ctrl-C to stop.")
            self.stdout.flush()
            threading.Event().wait()
        return None

    def _run_cluster(self) -> None:
        queue.forget_silent_workers()
        connections.close_all()  # A connection can't be shared across a fork.
        self.name, self.spawned = (
            f"{socket.gethostname()[:32]}-{uuid.uuid4().hex[:8]}",
            multiprocessing.Value("i", 0),
        )
        post_spawn.connect(self._start_worker)
        cluster = Cluster()
        cluster.start()
        chores.start()
        threading.Thread(target=_stop_with_supervisor, daemon=True).start()
        while cluster.sentinel.is_alive():
            # An idle worker that dies takes the task queue's lock with it, and the rest then
            # wait for ever. So after any death, the supervisor clears up and starts a new cluster.
            if self.spawned.value > settings.Q_CLUSTER["workers"]:
                cluster.stop_event.set()
                cluster.sentinel.join(queue.BEAT.total_seconds())
                os._exit(1)
            time.sleep(0.1)
        Heartbeat.objects.filter(worker__startswith=self.name).delete()

    def _start_worker(self, **_: Any) -> None:
        """Runs in each worker after the fork, because forking a loaded model can hang."""
        with self.spawned.get_lock():
            self.spawned.value += 1
        _try(self._watch)
        for duty in (self._watch, _renew_lease):
            threading.Thread(target=_at_every_beat, args=[duty], daemon=True).start()

    def _watch(self) -> None:
        """A worker says that it is ready only while the default model is warm."""
        queue.sweep()
        tasks.warm(registry.default_model())
        queue.beat(f"{self.name}-{os.getpid()}")


def _renew_lease() -> None:
    for film in list(tasks.in_hand):
        queue.renew(film)


def _at_every_beat(duty: Callable[[], None]) -> None:
    while True:
        time.sleep(queue.BEAT.total_seconds())
        _try(duty)


def _try(duty: Callable[[], None]) -> None:
    try:
        duty()
    except Exception as error:  # The database may be restarting.
        logger.error("This worker isn't ready: %r", error)
        connections.close_all()


def _stop_with_supervisor() -> None:
    """It holds the other end of standard input, which closes however it ends."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
