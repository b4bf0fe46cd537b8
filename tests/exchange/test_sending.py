from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.models import Clinic
from apps.exchange import peers, planning, sending
from apps.exchange.models import AllowedHost, Delivery, Destination
from apps.inference.models import Analysis
from tests.conftest import sign, work
from tests.exchange.conftest import PEERS, a_day_passes, deliver, destination, film, states
from tests.exchange.peers import certificate, serving_tls

SIGNING = pytest.mark.thorough
KINDS = ["webhook", "pacs", pytest.param("hl7", marks=SIGNING)]


@pytest.fixture
def one_result(send, by):
    """Makes one delivery for a destination of this kind."""

    def one_result(kind):
        study = send(film())
        sign(study, by) if kind == "hl7" else work(study)
        return Delivery.objects.get(study=study)

    return one_result


def message_id(kind, received):
    if kind == "webhook":
        return received[1]["webhook-id"]
    return received.SOPInstanceUID if kind == "pacs" else received["MSH.10"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_peer_that_is_down_gets_its_result_when_it_is_back(connect, one_result, kind, request):
    peer = connect(kind)
    peer.stop()
    delivery = one_result(kind)
    deliver()
    delivery.refresh_from_db()
    assert (delivery.state, delivery.fault) == ("waiting", "unreachable")
    peer = PEERS[kind](peer.port)
    request.addfinalizer(peer.stop)
    deliver()
    assert peer.received == []  # It isn't due yet.
    a_day_passes()
    deliver()
    deliver()
    assert len(peer.received) == 1
    assert Delivery.objects.get().state == "sent"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("kind", "mood", "fault", "detail"),
    [
        *[(kind, "slow", "unanswered", None) for kind in PEERS],
        ("pacs", "refusing", "refused", "Status C000"),
        ("pacs", "full", "busy", "Status A700"),
        ("hl7", "refusing", "refused", "ACK AE 204"),
        ("hl7", "confused", "unanswered", "The ACK was for another message."),
        ("hl7", "babbling", "unanswered", "No ACK came."),
        ("webhook", "refusing", "refused", "HTTP 403"),
        ("webhook", "full", "busy", "HTTP 503"),
        ("webhook", "moved", "refused", "HTTP 307"),
        ("webhook", "trickling", "unanswered", None),
    ],
)
def test_what_isnt_confirmed_goes_again_under_the_same_id(
    connect, one_result, monkeypatch, kind, mood, fault, detail
):
    peer, delivery = connect(kind), one_result(kind)
    peer.mood = mood
    with monkeypatch.context() as patch:
        if detail is None:
            patch.setattr(peers, "SECONDS_TO_ANSWER", 1)
        deliver()
    delivery.refresh_from_db()
    assert (delivery.state, delivery.fault) == ("waiting", fault)
    assert detail in (None, delivery.detail)
    peer.mood = "well"
    a_day_passes()
    deliver()
    first, second = peer.received
    assert message_id(kind, first) == message_id(kind, second)
    assert Delivery.objects.get().state == "sent"


def test_the_wait_doubles_and_a_refusal_ends_as_failed_until_someone_retries(connect, one_result):
    hook, delivery = connect("webhook"), one_result("webhook")
    hook.mood, waits = "refusing", []
    for _ in range(10):
        a_day_passes()
        deliver()
        delivery.refresh_from_db()
        waits.append(round((delivery.due_at - timezone.now()).total_seconds() / 15))
    assert waits[:7] == [1, 2, 4, 8, 16, 32, 64]
    assert (delivery.state, len(hook.received)) == ("failed", 8)
    hook.mood = "well"
    sending.retry(deliveries=Delivery.objects.all())
    deliver()
    assert states() == [("film.analysed", "sent")]


def test_a_delivery_whose_sender_died_goes_when_its_lease_ends(connect, one_result, monkeypatch):
    hook = connect("webhook")
    one_result("webhook")
    with monkeypatch.context() as patch:
        patch.setattr("apps.exchange.webhooks.send", lambda *_: exit())
        with pytest.raises(SystemExit):
            deliver()
    deliver()
    assert hook.received == []  # For all that we know, another machine is sending it.
    Delivery.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    deliver()
    assert len(hook.received) == 1


@pytest.mark.parametrize(
    ("model", "field", "closed", "opened"),
    [
        (Destination, "is_paused", True, False),
        (AllowedHost, "is_allowed", False, True),
        (Clinic, "status", "suspended", "active"),
    ],
)
@pytest.mark.thorough
def test_nothing_is_sent_or_lost_while_the_way_is_closed(
    connect, one_result, model, field, closed, opened
):
    hook = connect("webhook")
    one_result("webhook")
    model.objects.update(**{field: closed})
    deliver()
    assert hook.received == []
    model.objects.update(**{field: opened})
    deliver()
    assert len(hook.received) == 1


def test_priors_and_other_clinics_films_go_nowhere(connect, send, other_clinic):
    connect("pacs"), connect("webhook")
    send(film(), prior=True), send(film(), to=other_clinic)
    work()
    assert states() == []


def test_with_no_destination_a_result_costs_one_query(send, in_clinic, django_assert_num_queries):
    work(send())
    analysis = Analysis.objects.select_related("film__study").get()
    with django_assert_num_queries(1):
        planning.after_analysis(analysis)


@pytest.mark.parametrize("kind", PEERS)
@pytest.mark.thorough
def test_the_test_button_needs_a_peer_whose_certificate_is_trusted(connect, tmp_path, kind):
    own, other = certificate(tmp_path, "own"), certificate(tmp_path, "other")
    peer = connect(kind, serving_tls(own), authority=own[0].read_text())
    sending.test(destination=peer.destination)
    assert len(peer.received) == (kind != "pacs")
    peer.destination.host.authority = other[0].read_text()
    with pytest.raises(peers.Undelivered, match="couldn't be reached"):
        sending.test(destination=peer.destination)


def test_a_test_says_why_a_pacs_rejects_it(connect):
    pacs = connect("pacs", called_title="WRONG")
    with pytest.raises(peers.Undelivered, match="Called AE title not recognised"):
        sending.test(destination=pacs.destination)


def test_a_host_that_is_no_longer_allowed_isnt_even_tested(connect):
    hook = connect("webhook")
    hook.destination.host.is_allowed = False
    with pytest.raises(peers.Undelivered, match="no longer allows"):
        sending.test(destination=hook.destination)
    assert hook.received == []


def test_a_destination_cant_have_another_clinics_host(clinic, other_clinic, closed_port):
    host = destination(other_clinic, "webhook", closed_port).host
    with pytest.raises(ValueError, match="another clinic"):
        Destination.objects.create(clinic=clinic, kind="webhook", host=host)
