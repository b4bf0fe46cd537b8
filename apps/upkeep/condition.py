"""How the server is doing: notices for admins, and metrics for a monitor."""

import shutil
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Min
from django.utils import timezone
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from apps.inference.queue import ready_workers
from apps.studies.models import Film, Status

from .models import BackupRun

RECENT = timedelta(days=2)
LEAST_FREE_BYTES, LEAST_FREE_SHARE = 2 << 30, 0.05


def notices(*, for_operator: bool = False) -> list[str]:
    found, last = [], last_backup()
    if last is None and for_operator and not settings.BACKUP_FOLDER:
        message = _(
            "Nothing has been backed up. To back up each night, make a folder on another disk, "
            "add PULMOSCAN_BACKUP_FOLDER=/that/folder to %s, and start the server again."
        )
        found.append(message % (settings.HOME / "settings.env"))
    elif last is None:
        found.append(_("Nothing has been backed up. Ask whoever runs this server to set that up."))
    elif last < timezone.now() - RECENT:
        message = _("The last good backup is from %s. Tell whoever runs this server.")
        found.append(message % timezone.localdate(last))
    disk = shutil.disk_usage(settings.HOME)
    if disk.free < max(LEAST_FREE_BYTES, LEAST_FREE_SHARE * disk.total):
        message = _("The server's disk has only %.1f GB left. Tell whoever runs this server.")
        found.append(message % (disk.free / 1e9))
    return found


def last_backup() -> datetime | None:
    return BackupRun.objects.filter(problem="").values_list("at", flat=True).first()


def metrics() -> bytes:
    """In Prometheus's text format. They are read from the database, so any machine will do."""
    registry, last = CollectorRegistry(), last_backup()
    with scopes_disabled():
        queued = Film.objects.filter(status=Status.QUEUED)
        today = queued.filter(is_prior=False).aggregate(count=Count("*"), oldest=Min("received_at"))
        priors = queued.filter(is_prior=True).count()
        failed = Film.objects.filter(status=Status.FAILED).count()
    wait = (timezone.now() - today["oldest"]).total_seconds() if today["oldest"] else 0
    for name, meaning, value in [
        ("queued_films", "Films that wait for the model, without priors", today["count"]),
        ("queued_priors", "Priors that wait for the model", priors),
        ("oldest_wait_seconds", "Since the oldest queued film arrived, without priors", wait),
        ("failed_films", "Films that failed and have not been tried again", failed),
        ("ready_workers", "Workers with a warm model", ready_workers().count()),
        ("last_backup_timestamp_seconds", "0 if there is none", last.timestamp() if last else 0),
        ("disk_free_bytes", "In this machine's home", shutil.disk_usage(settings.HOME).free),
    ]:
        Gauge(f"pulmoscan_{name}", meaning, registry=registry).set(value)
    return generate_latest(registry)
