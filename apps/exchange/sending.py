"""Sends the deliveries that are due. The row is the truth, so a restart loses nothing.

Each destination has a thread of its own, so that a slow one holds up no other. A delivery whose
answer is lost goes again under the same id, by which its receiver can tell.
"""

import logging
import threading
from datetime import timedelta
from importlib import import_module
from types import ModuleType
from typing import Any
from uuid import UUID

from django.db import connections, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone, translation
from django_scopes import scopes_disabled

from apps.accounts.models import Clinic
from apps.accounts.services import working_in
from apps.reports.current import CurrentReport

from .models import Delivery, Destination
from .peers import Fault, Undelivered
from .planning import UNSENT, bring_up_to_date

logger = logging.getLogger(__name__)
Kind, State = Delivery.Kind, Delivery.State

# Each has `send` and `test`, and is imported when first needed.
PROTOCOLS = {"pacs": ".dicom.pacs", "hl7": ".hl7", "webhook": ".webhooks"}
LEASE = timedelta(minutes=4)
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=15), timedelta(hours=1)
AWAY = (Fault.UNREACHABLE, Fault.UNANSWERED, Fault.BUSY)
HOLDS = (Fault.IN_DOUBT, Fault.OTHER_PATIENT)
ATTEMPTS_WHILE_AWAY = 80  # Three days
ATTEMPTS_IF_REFUSED = 8  # Half an hour
ATTEMPTS_BEFORE_NOTICE = 5  # Four minutes

_threads: dict[UUID, threading.Thread] = {}


def send_due() -> None:
    with scopes_disabled():
        busy = _open_destinations().filter(Exists(_due().filter(destination=OuterRef("pk"))))
        for destination in busy.select_related("clinic"):
            if destination.pk not in _threads or not _threads[destination.pk].is_alive():
                thread = threading.Thread(target=_drain_apart, args=[destination], daemon=True)
                _threads[destination.pk] = thread
                thread.start()


def drain(destination: Destination) -> None:
    """Sends all that is due, and stops early if the destination is away."""
    clinic = destination.clinic
    with working_in(clinic), translation.override(clinic.report_language):
        still_open = _open_destinations().filter(pk=destination.pk)
        while (to := still_open.first()) and (delivery := _due().filter(destination=to).first()):
            if _attempt(delivery, to) in AWAY:
                return


def retry(*, deliveries: QuerySet[Delivery]) -> int:
    """Makes those that haven't gone due now. One that must still be held back will be again."""
    unsent = deliveries.filter(state__in=UNSENT)
    return unsent.update(state=State.WAITING, attempts=0, fault="", due_at=timezone.now())


def undelivered() -> QuerySet[Delivery]:
    """Given up, or still failing after some minutes. As one condition it would use no index."""
    ids = Delivery.objects.order_by().values("pk")
    stuck = ids.filter(state=State.WAITING, attempts__gte=ATTEMPTS_BEFORE_NOTICE)
    return Delivery._base_manager.filter(pk__in=ids.filter(state=State.FAILED).union(stuck))


def test(*, destination: Destination) -> None:
    """Raises Undelivered unless it answers. Nothing about a patient is sent."""
    if not destination.host.is_allowed:
        raise Undelivered(Fault.UNREACHABLE, "The operator no longer allows its host.")
    _protocol(destination).test(destination)


def _open_destinations() -> QuerySet[Destination]:
    return Destination.objects.filter(
        is_paused=False, host__is_allowed=True, clinic__status=Clinic.Status.ACTIVE
    )


def _due() -> QuerySet[Delivery]:
    now = timezone.now()
    free = Q(leased_until=None) | Q(leased_until__lt=now)
    return Delivery.objects.filter(free, state=State.WAITING, due_at__lte=now).order_by("due_at")


def _drain_apart(destination: Destination) -> None:
    try:
        drain(destination)
    except Exception:  # The database may be restarting. The next round starts again.
        logger.exception("Couldn't send to destination %s", destination.pk)
    finally:
        connections.close_all()


def _attempt(delivery: Delivery, to: Destination) -> Fault | None:
    delivery.destination = to
    if not (current := _claim(delivery)):
        return None
    try:
        _protocol(to).send(delivery, current)
    except Undelivered as error:
        _settle(delivery, **_after_failure(delivery, error))
        return error.fault
    except Exception:
        logger.exception("Couldn't send %s", delivery)
        _settle(delivery, **_after_failure(delivery, Undelivered(Fault.SERVER)))
        return Fault.SERVER
    _settle(delivery, state=State.SENT, sent_at=timezone.now(), fault="", detail="")
    # It is back, so those that found it away needn't wait any longer.
    backing_off = to.deliveries.filter(state=State.WAITING, due_at__gt=timezone.now())
    backing_off.filter(fault=Fault.UNREACHABLE).update(due_at=timezone.now())
    return None


@transaction.atomic
def _claim(delivery: Delivery) -> CurrentReport | None:
    """The study as it stands, if the delivery is still wanted and no other machine has it."""
    current = bring_up_to_date(delivery.study_id, [delivery.destination])
    if delivery.kind != Kind.RETRACTION:
        delivery.patient = current.study.patient
    unchanged = _due().filter(pk=delivery.pk, attempts=delivery.attempts)
    delivery.attempts += 1
    delivery.leased_until = timezone.now() + LEASE
    claimed = unchanged.update(
        attempts=delivery.attempts,
        leased_until=delivery.leased_until,
        patient=delivery.patient,
        may_have_arrived=delivery.patient is not None,  # No result goes without a patient.
    )
    return current if claimed else None


def _after_failure(delivery: Delivery, error: Undelivered) -> dict[str, Any]:
    most = ATTEMPTS_WHILE_AWAY if error.fault in AWAY else ATTEMPTS_IF_REFUSED
    state = State.WAITING if delivery.attempts < most else State.FAILED
    wait = min(FIRST_WAIT * 2 ** min(delivery.attempts - 1, 16), LONGEST_WAIT)
    return {
        "state": State.HELD if error.fault in HOLDS else state,
        "fault": error.fault,
        "detail": error.detail,
        "due_at": timezone.now() + (timedelta() if error.fault in HOLDS else wait),
        "may_have_arrived": delivery.may_have_arrived or error.fault == Fault.UNANSWERED,
    }


def _settle(delivery: Delivery, **outcome: Any) -> None:
    mine = Delivery.objects.filter(pk=delivery.pk, leased_until=delivery.leased_until)
    mine.update(leased_until=None, **outcome)


def _protocol(destination: Destination) -> ModuleType:
    return import_module(PROTOCOLS[destination.kind], __package__)
