"""Posts news, signed as standardwebhooks.com describes. It holds ids and nothing else."""

import json
from datetime import datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from uuid import UUID, uuid4

from django.utils import timezone
from standardwebhooks import Webhook

from apps.reports.current import CurrentReport

from .models import Delivery, Destination
from .peers import Fault, Undelivered, connection

BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def send(delivery: Delivery, current: CurrentReport) -> None:
    ids = {"study": delivery.study_id, "film": delivery.film_id}
    _post(delivery.destination, delivery.pk, delivery.kind, delivery.created_at, ids)


def test(destination: Destination) -> None:
    _post(destination, uuid4(), "test", timezone.now(), {})


def _post(to: Destination, message_id: UUID, kind: str, at: datetime, ids: dict) -> None:
    data = {"clinic": to.clinic.slug} | {name: str(pk) for name, pk in ids.items() if pk}
    body = json.dumps({"type": kind, "timestamp": at.isoformat(), "data": data})
    now = timezone.now()
    headers = {
        "Host": str(to.host),
        "User-Agent": "PulmoScan",
        "Content-Type": "application/json",
        "webhook-id": str(message_id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(to.secret).sign(str(message_id), now, body),
    }
    # http.client follows no redirect and knows no proxy, so this reaches the allowed host alone.
    client = HTTPConnection(to.host.name, to.host.port)
    with connection(to.host) as client.sock:
        try:
            client.request("POST", to.path, body, headers)
            with client.getresponse() as response:
                status = response.status
        except HTTPException as error:
            raise Undelivered(Fault.UNANSWERED, "No HTTP response came.") from error
    if status in BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise Undelivered(Fault.BUSY, f"HTTP {status}")
    if not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        raise Undelivered(Fault.REFUSED, f"HTTP {status}")
