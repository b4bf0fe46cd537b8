import base64
import hmac
import json
from pathlib import Path

import pytest

from apps.inference import films
from apps.reports import corrections
from tests.conftest import amend, sign, work
from tests.exchange.conftest import JOHN, deliver, film


def test_a_webhook_is_signed_and_holds_ids_alone(connect, send):
    hook = connect("webhook", path="/hooks/xray?site=1")
    work(study := send(film()))
    deliver()
    ((path, headers, body),) = hook.received
    key = base64.b64decode(hook.destination.secret.removeprefix("whsec_"))
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert (path, headers["webhook-signature"]) == ("/hooks/xray?site=1", f"v1,{signature}")
    news = json.loads(body)
    assert list(news) == ["type", "timestamp", "data"]
    assert news["data"] == {
        "clinic": "hill",
        "study": str(study.pk),
        "film": str(study.films.get().pk),
    }


@pytest.mark.thorough
def test_each_event_is_told_once(connect, send, by):
    hook = connect("webhook")
    work(study := send(film()))
    sign(study, by), amend(study, by)
    corrections.move(study=study, details=JOHN, by=by)
    corrections.withdraw(study=study, reason="A test film", by=by)
    deliver(), deliver()
    assert [json.loads(body)["type"] for *_, body in hook.received] == [
        *("film.analysed", "report.signed", "report.amended"),
        *("study.corrected", "study.withdrawn"),
    ]


def test_a_failed_film_is_told_once_and_then_its_result(connect, send):
    hook = connect("webhook")
    study = send(film())
    original = Path(study.films.get().original.path)
    data = original.read_bytes()
    original.write_bytes(b"altered")
    work(study), deliver(), deliver()
    assert study.status == "failed"
    original.write_bytes(data)
    films.retry(study=study)
    work(study), deliver()
    assert [json.loads(body)["type"] for *_, body in hook.received] == [
        *("film.failed", "film.analysed")
    ]
