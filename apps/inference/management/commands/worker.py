import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import uuid
from argparse import SUPPRESS
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import close_old_connections, connections
from django_q.cluster import Cluster
from django_q.signals import post_spawn

from apps.accounts.management.base import DatabaseCommand
from apps.inference import chores, queue, registry, tasks
from apps.inference.models import Heartbeat

logger = logging.getLogger(__name__)


class Command(DatabaseCommand):
    help = "Runs the django-q workers, one for each core. `serve` starts it for you."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, supervised: bool, **options: Any) -> None:
        registry.install_shipped()
        queue.forget_silent_workers()
        connections.close_all()  # A connection can't be shared across a fork.
        self.name, self.spawned = uuid.uuid4().hex, multiprocessing.Value("i", 0)
        post_spawn.connect(self._start_worker)
        cluster = Cluster()
        cluster.start()
        chores.start()
        if supervised:
            threading.Thread(target=_stop_when_serve_ends, daemon=True).start()
        while cluster.sentinel.is_alive():
            # An idle worker that dies takes the task queue's lock with it, and the rest then
            # wait for ever. So after any death, `serve` clears up and starts a new cluster.
            if supervised and self.spawned.value > settings.Q_CLUSTER["workers"]:
                cluster.stop_event.set()
                cluster.sentinel.join(queue.BEAT.total_seconds())
                os._exit(1)
            time.sleep(0.1)
        Heartbeat.objects.filter(worker__startswith=self.name).delete()

    def _start_worker(self, **_: Any) -> None:
        """Runs in each worker after the fork, because forking a loaded model can hang."""
        with self.spawned.get_lock():
            self.spawned.value += 1
        self._watch()
        threading.Thread(target=self._keep_watch, daemon=True).start()

    def _keep_watch(self) -> None:
        while True:
            time.sleep(queue.BEAT.total_seconds())
            self._watch()

    def _watch(self) -> None:
        """A worker says that it is ready only while the default model is warm."""
        try:
            queue.sweep()
            tasks.warm(registry.default_model())
            queue.beat(f"{self.name}-{os.getpid()}")
        except Exception:  # The database may be restarting.
            logger.exception("This worker isn't ready")
            close_old_connections()


def _stop_when_serve_ends() -> None:
    """`serve` holds the other end of standard input, which closes however `serve` ends."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
