"""What the benchmarks share. Importing it sets Django up, and lets them use the tests' server."""

import os
import sys
import time
from pathlib import Path

import django
from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).parents[1]))
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()


def timed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def show(headers, rows):
    print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n", flush=True)


def megabytes(pid):
    """Resident, with what it shares with other processes counted in full."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
