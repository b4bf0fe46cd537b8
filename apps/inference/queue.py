"""Which film is analysed next. The film's row is the truth, and django-q only a doorbell.

A worker renews a lease on its film. If it dies the lease runs out, and the sweep rings again.
"""

import uuid
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django_q.brokers import get_broker
from django_q.tasks import async_task
from django_scopes import scopes_disabled

from apps.studies.models import QUEUED, Film, Status, unscored
from apps.studies.services import change_films

from .models import Heartbeat

MOST_ATTEMPTS = 3
BEAT = timedelta(seconds=3)
LEASE = SILENCE = 5 * BEAT
MOST_RINGS = 4  # Each is answered by a worker that goes on until no film is waiting.
WORKER_DIED, SERVER_ERROR = "worker_died", "server_error"
UNHELD = {"lease": None, "leased_until": None}


def ring() -> None:
    broker = get_broker()
    if broker.queue_size() < MOST_RINGS:
        async_task("apps.inference.tasks.analyse_waiting", broker=broker)


def ring_on_commit() -> None:
    transaction.on_commit(ring, robust=True)  # If it fails, the sweep will ring.


def next_turn(film: Film, *, urgent: bool = False) -> int:
    """Senders take turns: a film goes behind its own sender's, and level with the queue's head."""
    with scopes_disabled():
        turns = Film.objects.filter(QUEUED, is_prior__in=[film.is_prior]).values_list("turn")
    if not (head := turns.order_by("turn").first()):
        return 0
    own = turns.filter(clinic=film.clinic_id, sent_by=film.sent_by_id).order_by("turn")
    last = None if urgent else own.last()
    return last[0] + 1 if last else head[0]


def enqueue(*, film: Film) -> None:
    """Again. Any worker that holds the film now loses it. Call it inside a transaction."""
    again = {
        **unscored(Status.QUEUED),
        **UNHELD,
        "attempts": 0,
        "turn": next_turn(film, urgent=True),
    }
    change_films(film.study, Film.objects.filter(pk=film.pk), again)
    ring_on_commit()


def claim() -> Film | None:
    """The film whose turn it is, of any clinic, priors last. It is leased to the caller."""
    with scopes_disabled():
        while (
            waiting := _unheld()
            .filter(attempts__lt=MOST_ATTEMPTS)
            .values("pk", "attempts", "leased_until")
            .first()
        ):
            lease = uuid.uuid4()
            if Film.objects.filter(QUEUED, **waiting).update(
                lease=lease, leased_until=timezone.now() + LEASE, attempts=F("attempts") + 1
            ):
                mine = Film.objects.filter(pk=waiting["pk"], lease=lease).order_by()
                return next(iter(mine.select_related("clinic", "study__patient")), None)
    return None


def renew(film: Film) -> None:
    _held(film).update(leased_until=timezone.now() + LEASE)


def postpone(film: Film, *, attempts: int) -> None:
    _held(film).update(lease=None, leased_until=timezone.now() + BEAT, attempts=attempts)


def settle(*, film: Film, outcome: dict) -> bool:
    """Ends the film's wait, unless another now holds its lease. Call it inside a transaction."""
    return change_films(film.study, _held(film), outcome | UNHELD)


def sweep() -> None:
    """Gives up on films that keep killing their workers, and rings for those with no doorbell."""
    with scopes_disabled():
        tried = Film.objects.filter(QUEUED, attempts__gt=0, leased_until__lt=timezone.now())
        for film in tried.filter(attempts__gte=MOST_ATTEMPTS).order_by():
            with transaction.atomic():
                settle(film=film, outcome=unscored(Status.FAILED, WORKER_DIED))
        waiting = len(_unheld().values("pk")[:MOST_RINGS])
    for _ in range(waiting - get_broker().queue_size()):
        ring()


def beat(worker: str) -> None:
    Heartbeat.objects.update_or_create(worker=worker, defaults={"seen_at": timezone.now()})


def forget_silent_workers() -> None:
    Heartbeat.objects.filter(seen_at__lt=timezone.now() - SILENCE).delete()


def ready_workers() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - SILENCE)


def has_ready_worker() -> bool:
    return ready_workers().exists()


def _held(film: Film) -> QuerySet[Film]:
    with scopes_disabled():
        return Film.objects.filter(QUEUED, pk=film.pk, lease=film.lease)


def _unheld() -> QuerySet[Film]:
    free = Q(leased_until=None) | Q(leased_until__lt=timezone.now())
    return Film.objects.filter(QUEUED, free).order_by("is_prior", "turn", "received_at")
