"""Fills a server's SQLite database with many studies, by copying the rows of one real one.

A clinic sends 270 a day, so more studies are more years. A patient has two or three. All but the
last day's are signed, unless `unread` says that none is.
"""

import base64
import json
import random
import re
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

import harness  # noqa: F401
import requests
from django_otp.oath import totp

from apps.studies.identity import search_terms
from tests.conftest import PASSWORD
from tests.films import dicom
from tests.whole.server import Server

A_DAY = 270
REHEARSAL = uuid.UUID(int=1)
SYLLABLES = "ba ke li mo nu ra se ti wa yo an el is or um cha dre gho pri zhu".split()  # noqa: SIM905
# `movefrom` would also check the files, which these rows share.
COPY_ROWS = "from apps.upkeep import snapshots\nwith snapshots.opened({!r}): snapshots.put_back()"


def seeded(folder, count, unread=False):
    """The server, not yet running. t@example.org is a clinician, and a@example.org an admin."""
    server = Server(folder)
    if not server.home.exists():
        folder.mkdir(parents=True, exist_ok=True)
        _one_real_study(server)
        with closing(sqlite3.connect(server.home / "db.sqlite3")) as database, database:
            database.execute("PRAGMA cache_size=-1000000")
            _copy(database, count, unread)
            database.execute("delete from inference_chore")  # Each is then due at the next start.
            _rehearse(database, count)
    return server


def moved(server, url):
    """The same home, with its rows copied into an empty PostgreSQL database."""
    other = Server(server.folder, DATABASE_URL=url)
    server.run("migrate", check=True)
    other.run("migrate", check=True)
    other.run("shell", "-c", COPY_ROWS.format(str(server.home / "db.sqlite3")), check=True)
    other.sql("delete from inference_heartbeat")
    other.sql("analyze")  # As autovacuum soon would
    return other


def _one_real_study(server):
    server.add_member("clinician")
    server.add_member("admin", "a@example.org")
    with server:
        api = server.api()
        film = dicom(
            PatientID="REAL", PatientName="Real^Film", StationName="Room 1", ViewPosition="PA"
        )
        study = api.result(api.upload(film))
        reading = {"revision": study["revision"], "finding": "no_pneumonia"}
        requests.post(f"{api.studies}{study['id']}/sign/", reading, headers=api.headers)


class _Table:
    def __init__(self, database, name):
        columns = [row[1] for row in database.execute(f"pragma table_info({name})")]
        listed = ", ".join(f'"{column}"' for column in columns)
        last = database.execute(f"select {listed} from {name} order by rowid desc").fetchone()
        self.database, self.real = database, dict(zip(columns, last, strict=True))
        self.insert = f"insert into {name} ({listed}) values ({', '.join('?' * len(columns))})"

    def add(self, **changes):
        row = self.real | {"id": uuid.uuid4().hex} | changes
        self.database.execute(self.insert, list(row.values()))
        return row["id"]


def _copy(database, count, unread):
    patients, studies, films, analyses, reports, trail = (
        _Table(database, name)
        for name in (
            *("studies_patient", "studies_study", "studies_film"),
            *("inference_analysis", "reports_report", "accounts_auditentry"),
        )
    )
    chance, known, now = random.Random(0), [], datetime.now(UTC).replace(tzinfo=None)
    for place in range(count):
        moment = now - timedelta(days=(count - place) / A_DAY)
        at, day = str(moment), str(moment.date())
        if not known or chance.random() < 0.4:
            name = " ".join("".join(chance.choices(SYLLABLES, k=3)) for _ in range(2))
            number, born = (
                f"p{len(known):07}",
                f"{chance.randint(1930, 2005)}-03-{place % 28 + 1:02}",
            )
            details = {"name": name.title(), "name_key": name, "birth_date": born, "created_at": at}
            known.append(patients.add(number=number, number_key=number, **details))
            database.executemany(
                "insert into studies_searchterm (patient_id, term) values (?, ?)",
                [(known[-1], term.encode()) for term in search_terms(number, name)],
            )
        patient, outcome = chance.choice(known), _outcome(chance)
        is_signed = not unread and count - place > A_DAY
        finding = "pneumonia" if chance.random() < (outcome["score"] or 0) else "no_pneumonia"
        study = studies.add(
            **outcome,
            patient_id=patient,
            received_at=at,
            received_on=day,
            taken_on=day,
            finding=finding if is_signed else "",
            unread_since=None if is_signed else at,
            minutes_to_sign=int(chance.expovariate(1 / 90)) if is_signed else None,
        )
        film = films.add(**outcome, study_id=study, received_at=at, number_key=study)
        analysis = analyses.add(**outcome, film_id=film, created_at=at)
        if is_signed:
            reports.add(study_id=study, analysis_id=analysis, finding=finding, signed_at=at)
        for action in ("film_received", "study_viewed"):
            trail.add(action=action, subject=study, patient=patient, at=at)


def _rehearse(database, count):
    """A finished rehearsal over every study, of a model that calls a few more of them MEDIUM."""
    (model,) = database.execute("select hash from inference_installedmodel").fetchone()
    database.execute(
        "insert into quality_rehearsal (id, clinic_id, baseline_id, candidate_id, cut_points, "
        "taken_from, state, started_by_id, started_at, studies, done, reached, attempts, "
        "leased_until) select ?1, clinic_id, ?2, ?2, ?3, '0001-01-01', 'finished', user_id, "
        "created_at, ?4, ?4, created_at, 0, created_at from accounts_membership limit 1",
        [REHEARSAL.hex, model, json.dumps({model: {"adult": [0.164, 0.65]}}), count],
    )
    database.execute(
        "insert into quality_trial (id, clinic_id, rehearsal_id, study_id, received_at, head, "
        "is_unreadable, is_overridden, baseline_tier, baseline_score, candidate_tier, "
        "candidate_score) select id, clinic_id, ?, id, received_at, 'adult', 0, 0, tier, score, "
        "iif(score between 0.15 and 0.2, 'MEDIUM', tier), score from studies_study",
        [REHEARSAL.hex],
    )


def _outcome(chance):
    if chance.random() < 0.03:
        reason = chance.choice(["blank", "lateral", "infant"])
        return {"status": "not_assessed", "reason": reason, "tier": "", "score": None, "side": ""}
    score = chance.random() ** 3
    return {
        "score": score,
        "tier": "LOW" if score < 0.164 else "MEDIUM" if score < 0.65 else "HIGH",
    }


def signed_in(server, email="a@example.org"):
    """A browser's session, past two-factor."""
    server.run("resettwofactor", email, check=True)
    browser = requests.Session()
    page = browser.get(f"{server.url}/sign-in/")
    browser.hooks["response"].append(lambda response, **_: response.raise_for_status())

    def post(page, form):
        return browser.post(page.url, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})

    page = post(page, {"username": email, "password": PASSWORD})
    key = base64.b32decode(re.search(r'id="key">(.*?)<', page.text)[1])
    post(page, {"code": f"{totp(key):06}"})
    browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
    return browser
