"""Every address in the URLconf, with every method, tried by everyone."""

import re
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from apps.accounts import joining, keys
from apps.accounts.admin import site
from apps.accounts.models import MachineKey
from apps.accounts.services import create_user, working_in
from apps.exchange.models import Arrival, Stranger
from apps.inference import queue
from apps.inference.results import FILM_FILES
from apps.quality import rehearsals
from apps.quality.cases import Span
from apps.quality.models import DriftNotice
from tests import access_rules as rules
from tests.conftest import PASSWORD, amend, member, sign, sign_in_with_both_factors, work
from tests.exchange.conftest import destination, device
from tests.films import another

METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
PRIVATE = (b"A-17", b"Wanjiru")
BY_NAME = {name: who for who, names in rules.BY_NAME for name in names.split()}
BY_MODEL = {name: who for who, names in rules.BY_MODEL for name in names.split()}
KEY_USED = re.compile('UPDATE "accounts_machinekey" SET "last_used_at"')
TAKES_A_BEARER = ("api/", "dicomweb/", "fhir/")


@dataclass(frozen=True)
class Route:
    path: str
    name: str | None

    @property
    def model(self):
        found = re.match(r"admin/(?!password_change)\w+/(\w+)/", self.path)
        return found and found[1]

    @property
    def allowed(self):
        if self.model:
            return BY_MODEL.get(self.model)
        if self.path.startswith("admin/"):
            return rules.ADMINS | rules.OPERATOR
        return BY_NAME.get(self.name)


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, path)
        else:
            yield Route(path, entry.name)


def test_every_address_has_a_rule_and_every_rule_an_address():
    assert [route for route in routes() if route.allowed is None] == []
    assert BY_NAME.keys() <= {route.name for route in routes()}


@pytest.fixture
def rows(clinic, send, by, closed_port):
    """One of the first clinic's rows for each word that comes before an id in an address."""
    hook, console = destination(clinic, "webhook", closed_port), device(clinic)
    Arrival.objects.create(clinic=clinic, device=console, outcome="refused")
    Stranger.objects.create(**console.caller | {"calling_title": "OTHER"})
    work(study := send(number="A-17", name="Wanjiru"))
    send(another(1), number="A-17")
    queue.beat("worker")
    with working_in(clinic):
        report = sign(study, by, "pneumonia")
        amend(study, by)
        admin = member(clinic, "admin").memberships.get()
        keys.make(name="Spare", scope="read", by=admin)
        return {
            "studies": study,
            "films": study.films.get(),
            "patients": study.patient,
            "signed": report,
            "people": by,
            "invitations": joining.invite(email="a@example.org", role="admin", by=admin).invitation,
            "keys": MachineKey.objects.get(),
            "model": report.analysis.model,
            "deliveries": hook.deliveries.first(),
            "Patient": study.patient,
            **dict.fromkeys(["ImagingStudy", "Observation", "DiagnosticReport", "Binary"], study),
            "notices": DriftNotice.objects.create(
                clinic=clinic, sign="adult", since=study.received_at, films=25, before=0, after=1
            ),
            "rehearsals": rehearsals.start(
                candidate=report.analysis.model, span=Span.ALL, by=admin
            ),
        }


@pytest.fixture
def callers(rows, clinic, other_clinic, by, api_as):
    """For each, a browser and an API client."""
    admin = clinic.memberships.get(role="admin")
    users = {
        "technician": member(clinic),
        "clinician": by.user,
        "admin": admin.user,
        "neighbour": member(other_clinic, "admin"),
        "operator": create_user(email="op@example.org", password=PASSWORD, operator=True),
    }
    found = {"stranger": (Client(), Client())}
    for name, user in users.items():
        browser = Client()
        if name in ("technician", "clinician"):
            browser.force_login(user)
        else:
            sign_in_with_both_factors(browser, user)
        found[name] = browser, browser if name == "operator" else api_as(user)
    (half := Client()).force_login(admin.user)
    found["half-signed-in admin"] = half, half
    for scope in ("read", "upload"):
        bearer = f"Bearer {keys.make(name=scope, scope=scope, by=admin)}"
        found[f"{scope} key"] = (Client(headers={"Authorization": bearer}),) * 2
    return found


def addresses(route, rows, clinic):
    path = route.path.replace("<slug:clinic>", clinic.slug)
    if route.model:
        (model,) = (each for each in site._registry if each._meta.model_name == route.model)
        owned = any(field.name == "clinic" for field in model._meta.fields)
        ours = {"clinic": clinic} if owned else {"pk": clinic.pk} if hasattr(model, "slug") else {}
        found = model._base_manager.filter(**ours)
        row = (found.filter(status="queued") if route.model == "waitingfilm" else found).first()
        path = path.replace("<path:object_id>", str(row.pk if row else "none"))
    for word, row in rows.items():
        path = re.sub(rf"\b{word}/<\w+:(pk|model_hash)>", f"{word}/{row.pk}", path)
    assert ":pk>" not in path, f"`rows` has nothing for {path}"
    path = re.sub(r"\(\?P<app_label>(\w+).*?\)", r"\1", path).replace("^", "").replace("$", "")
    for kind in FILM_FILES if "<slug:kind>" in path else [""]:
        yield "/" + re.sub(r"\(\?P<.*?\)|<.*?>", "1", path.replace("<slug:kind>", kind))


@contextmanager
def undone(client):
    """Gives the writes that a request makes, and takes them back."""
    writes, cookies = [], deepcopy(client.cookies)

    def watch(execute, sql, *rest):
        if re.match(
            r'(INSERT INTO|UPDATE|DELETE FROM) "(?!django_session)', sql
        ) and not KEY_USED.match(sql):
            writes.append(sql)
        return execute(sql, *rest)

    with transaction.atomic(), connection.execute_wrapper(watch):
        yield writes
        transaction.set_rollback(True)
    client.cookies = cookies


def ask(client, method, address):
    """Whether they got in, whether they saw the patient, and whether they changed anything."""
    with undone(client) as writes:
        response = client.generic(method, address)
        saw = any(secret in response.getvalue() for secret in PRIVATE)
    assert response.status_code < 500, (method, address)
    # The admin sends someone to its first page when a row isn't theirs.
    sent_away = re.match(
        r"/(sign-in/|two-factor/|admin/login/|admin/$)", response.get("Location", "")
    )
    got_in = not sent_away and response.status_code not in (401, 403, 404, 405)
    return got_in, saw, bool(writes)


@pytest.mark.thorough
@pytest.mark.parametrize("part", ["c/", "api/", "admin/", "the rest"])
def test_each_address_is_open_to_those_in_its_rule_alone(part, rows, callers, clinic, other_clinic):
    wrong = []
    for route in routes():
        if next(filter(route.path.startswith, ["c/", "api/", "admin/"]), "the rest") != part:
            continue
        takes_bearer = route.path.startswith(TAKES_A_BEARER)
        for address in addresses(route, rows, clinic):
            for name, clients in callers.items():
                answers = {
                    method: ask(clients[takes_bearer], method, address) for method in METHODS
                }
                if problem := judged(route, name, answers):
                    wrong.append(f"{name} {problem} {address}")
            if part == "c/" and ":pk>" in route.path:
                under_theirs = address.replace(clinic.slug, other_clinic.slug, 1)
                if any(any(ask(callers["neighbour"][0], m, under_theirs)) for m in METHODS):
                    wrong.append(f"neighbour got into {under_theirs}")
    assert wrong == []


def judged(route, name, answers):
    got_in, saw, changed = (
        [method for method, answer in answers.items() if answer[place]] for place in range(3)
    )
    saw_or_changed = (saw or changed) and f"saw with {saw}, or changed with {changed},"
    if route.allowed == rules.EVERYONE:
        return saw and "saw a patient at"
    if name in route.allowed:
        # Some of the admin's pages are closed to all, such as those that would add a report.
        expected = route.name and (route.name.endswith("changelist") or "admin/" not in route.path)
        is_closed = (
            expected and not got_in and route.name not in ("sign-out", "sign-out-everywhere")
        )
        return is_closed and "was kept out of"
    names_a_row = re.search("<(uuid:pk|slug:clinic|path:object_id)>", route.path)
    if name == "neighbour" and "admin" in route.allowed and not names_a_row:
        return saw and "saw our patient at"  # They get their own clinic's.
    if route.path.endswith("<path:object_id>/"):
        return saw_or_changed  # It only redirects to the page that is guarded.
    # OPTIONS names an endpoint and its methods, which the open description does too.
    return saw_or_changed or (set(got_in) - {"OPTIONS"} and f"got in with {got_in} to")
