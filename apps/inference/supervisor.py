"""Keeps a cluster of workers running."""

import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from django.conf import settings

import pulmoscan

logger = logging.getLogger(__name__)
SECONDS_TO_FINISH = 8
SECONDS_BEFORE_RESTART = 2


class Workers:
    """As a context manager: starts `worker`, restarts it if it ends, and leaves nothing behind."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _keep_running(self) -> None:
        while True:
            self._run_once()
            if self._stopping.wait(SECONDS_BEFORE_RESTART):
                return
            logger.error("The workers stopped. Starting them again.")

    def _run_once(self) -> None:
        # In a session of its own, so that Ctrl-C doesn't reach a worker in the middle of a film.
        with subprocess.Popen(
            [sys.executable, "-m", "pulmoscan", "worker", "--supervised"],
            cwd=Path(pulmoscan.__file__).parents[1],
            env=os.environ | {"PULMOSCAN_HOME": str(settings.HOME)},  # It may have been relative.
            stdin=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            while process.poll() is None and not self._stopping.wait(0.5):
                pass
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_FINISH)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
