import logging
import os
import signal
import sys
import threading
import time
import uuid
from argparse import SUPPRESS
from typing import Any

from django.core.management import CommandParser
from django.db import close_old_connections, connections
from django_q.cluster import Cluster
from django_q.signals import post_spawn
from PIL import Image

from apps.accounts.management.base import DatabaseCommand
from apps.inference import queue, registry, tasks
from apps.inference.models import Heartbeat

logger = logging.getLogger(__name__)
CLUSTER = uuid.uuid4().hex


class Command(DatabaseCommand):
    help = "Runs the django-q workers, one for each core. `serve` starts it for you."

    def add_arguments(self, parser: CommandParser) -> None:
        # `serve` holds the other end of standard input, which closes however `serve` ends.
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, until_stdin_closes: bool, **options: Any) -> None:
        registry.install_shipped()
        queue.forget_silent_workers()
        connections.close_all()  # A connection can't be shared across a fork.
        post_spawn.connect(_start_worker)
        cluster = Cluster()
        cluster.start()
        if until_stdin_closes:
            threading.Thread(target=_stop_when_stdin_closes, daemon=True).start()
        while cluster.sentinel.is_alive():
            time.sleep(0.1)
        Heartbeat.objects.filter(worker__startswith=CLUSTER).delete()


def _stop_when_stdin_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _start_worker(**_: Any) -> None:
    """Runs in each worker after the fork, because forking a loaded model can hang."""
    try:
        tasks.warm(registry.default_model()).look(Image.new("L", (224, 224)))
    except Exception:  # It stays up, so that films show as failed and other models still serve.
        logger.exception("Couldn't load the default model")
    threading.Thread(target=_keep_watch, daemon=True).start()


def _keep_watch() -> None:
    while True:
        try:
            queue.beat(f"{CLUSTER}-{os.getpid()}")
            queue.sweep()
        except Exception:  # The database may be restarting.
            logger.exception("Couldn't sweep the queue")
            close_old_connections()
        time.sleep(queue.BEAT.total_seconds())
