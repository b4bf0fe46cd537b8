"""The real settings, but a worker is killed whenever it opens a BMP film."""

import os
import signal
import sys

from pulmoscan.settings import *  # noqa: F403


def _die_on_bmp(event, arguments):
    if event == "open" and str(arguments[0]).endswith("original.bmp"):
        os.kill(os.getpid(), signal.SIGKILL)


if "--supervised" in sys.argv:
    sys.addaudithook(_die_on_bmp)
