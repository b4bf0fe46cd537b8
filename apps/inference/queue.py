"""Which film is analysed next. The film's row is the truth, and django-q only a doorbell.

A worker holds a lease on its film. If it dies the lease runs out, and the sweep rings again.
"""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django_q.brokers import get_broker
from django_q.tasks import async_task
from django_scopes import scopes_disabled

from apps.studies.models import Film, Status, unscored
from apps.studies.services import summarise

from .models import Heartbeat

MOST_ATTEMPTS = 3
LEASE = timedelta(seconds=settings.TASK_SECONDS + 10)
BEAT = timedelta(seconds=5)
SILENCE = 3 * BEAT
MOST_RINGS_IN_A_SWEEP = 200
WORKER_DIED, SERVER_ERROR = "worker_died", "server_error"


def ring() -> None:
    async_task("apps.inference.tasks.analyse_next")


def enqueue(*, film: Film) -> None:
    """Any worker that holds the film now loses it. Call it inside a transaction."""
    Film.objects.filter(pk=film.pk).update(**unscored(Status.QUEUED), attempts=0, leased_until=None)
    summarise(study=film.study)
    transaction.on_commit(ring, robust=True)  # If it fails, the sweep will ring.


def claim() -> Film | None:
    """The film that has waited longest, of any clinic, priors last. It is leased to the caller."""
    with scopes_disabled():
        while waiting := _unheld().filter(attempts__lt=MOST_ATTEMPTS).first():
            lease = timezone.now() + LEASE
            unchanged = _unheld().filter(pk=waiting.pk, attempts=waiting.attempts)
            if unchanged.update(leased_until=lease, attempts=F("attempts") + 1):
                mine = Film.objects.filter(pk=waiting.pk, leased_until=lease)
                return mine.select_related("clinic", "study__patient").first()
    return None


def settle(*, film: Film, outcome: dict) -> bool:
    """Ends the film's wait, unless another now holds its lease. Call it inside a transaction."""
    held = Film.objects.filter(pk=film.pk, status=Status.QUEUED, leased_until=film.leased_until)
    if not held.update(**outcome, leased_until=None):
        return False
    summarise(study=film.study)
    return True


def sweep() -> None:
    """Gives up on films that keep killing their workers, and rings for those with no doorbell."""
    with scopes_disabled():
        for film in _unheld().filter(attempts__gte=MOST_ATTEMPTS):
            with transaction.atomic():
                settle(film=film, outcome=unscored(Status.FAILED, WORKER_DIED))
        waiting = _unheld()[:MOST_RINGS_IN_A_SWEEP].count()
    for _ in range(waiting - get_broker().queue_size()):
        ring()


def beat(worker: str) -> None:
    Heartbeat.objects.update_or_create(worker=worker, defaults={"seen_at": timezone.now()})


def forget_silent_workers() -> None:
    Heartbeat.objects.filter(seen_at__lt=timezone.now() - SILENCE).delete()


def has_ready_worker() -> bool:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - SILENCE).exists()


def _unheld() -> QuerySet[Film]:
    free = Q(leased_until=None) | Q(leased_until__lt=timezone.now())
    return Film.objects.filter(free, status=Status.QUEUED).order_by("is_prior", "received_at")
