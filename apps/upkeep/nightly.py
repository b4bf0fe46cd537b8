"""Backs up each night, once the operator has named a folder."""

import logging
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from apps.accounts.models import Clinic

from .folders import FORMAT_FILE
from .models import BackupRun

logger = logging.getLogger(__name__)
NIGHT = range(2, 5)  # Hours, at the first clinic


def back_up_if_due() -> None:
    if not (settings.BACKUP_FOLDER and is_due()):
        return
    folder = Path(settings.BACKUP_FOLDER).expanduser()
    was_used = BackupRun.objects.filter(folder=folder.resolve(), problem="").exists()
    # An unplugged drive leaves no folder, or an empty one on the server's own disk.
    if not (folder.is_absolute() and (folder / FORMAT_FILE if was_used else folder).exists()):
        problem = (
            f"{folder} doesn't exist, or has lost its backup. If it is a new disk, run `backup`."
        )
        logger.error("No backup: %s", problem)
        BackupRun.objects.create(problem=problem)
        return
    # In a process of its own, which gives its memory back.
    subprocess.run(["nice", sys.executable, "-m", "pulmoscan", "backup", folder], check=False)


def is_due() -> bool:
    """At night or, on a computer that is off at night, when the last is over a day old."""
    now, clinic = timezone.now(), Clinic.objects.order_by("created_at").first()
    if clinic is None or BackupRun.objects.filter(at__gt=now - timedelta(hours=1)).exists():
        return False
    hours = 12 if now.astimezone(clinic.zone).hour in NIGHT else 25
    return not BackupRun.objects.filter(problem="", at__gt=now - timedelta(hours=hours)).exists()
