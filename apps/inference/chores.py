"""Runs settings.CHORES. Each has a thread, so that none holds up another, or a film.

A chore that outlasts its interval may start on a second machine, so each must bear running twice.
"""

import logging
import threading
import time
from datetime import timedelta

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone
from django.utils.module_loading import import_string

from .models import Chore

logger = logging.getLogger(__name__)
LONGEST_SLEEP = 30


def start() -> None:
    for name, seconds in settings.CHORES.items():
        threading.Thread(target=_repeat, args=[name, seconds], daemon=True).start()


def run_if_due(name: str, seconds: float) -> None:
    due_at = Chore.objects.get_or_create(name=name)[0].due_at
    now = timezone.now()
    unclaimed = Chore.objects.filter(name=name, due_at=due_at)
    if due_at <= now and unclaimed.update(due_at=now + timedelta(seconds=seconds)):
        import_string(name)()


def _repeat(name: str, seconds: float) -> None:
    while True:
        try:
            run_if_due(name, seconds)
        except Exception:
            logger.exception("%s failed, and will be tried again", name)
            close_old_connections()
        time.sleep(min(seconds, LONGEST_SLEEP))
