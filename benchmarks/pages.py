"""Times pages through a real server, with 20,000 studies and with 200,000.

Usage: python benchmarks/pages.py [--keep FOLDER] [--unread] [--postgres]
"""

import argparse
import random
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import quantiles
from uuid import UUID

from harness import show, timed
from seeding import REHEARSAL, SYLLABLES, moved, seeded, signed_in

from tests.peers import Postgres, wait_for

SIZES, VISITS = (20_000, 200_000), 40
# {study} and {patient} differ at each visit. A second part is a search, which is posted.
PAGES = {
    "Worklist": ["/c/hill/"],
    "Worklist, searched": ["/c/hill/", "{name}"],
    "Worklist, two letters": ["/c/hill/", "{name:.2}"],
    "Worklist, a number's start": ["/c/hill/", "{number:.4}"],
    "Search by name": ["/c/hill/patients/", "{name}"],
    "Search by number": ["/c/hill/patients/", "{number}"],
    "Search, two letters": ["/c/hill/patients/", "{name:.2}"],
    "Search, a number's start": ["/c/hill/patients/", "{number:.3}"],
    "Patient": ["/c/hill/patients/{patient}/"],
    "Study": ["/c/hill/studies/{study}/"],
    "Studies, filtered": ["/c/hill/studies/?tier=HIGH&finding=no_pneumonia"],
    "Dashboard, 30 days": ["/c/hill/dashboard/"],
    "Dashboard, 12 months": ["/c/hill/dashboard/?period=months"],
    "Accuracy": ["/c/hill/quality/"],
    "Disagreements": ["/c/hill/quality/disagreements/"],
    "Thresholds' preview": ["/c/hill/quality/thresholds/?preset=paper"],
    "X-ray machines": ["/c/hill/quality/machines/"],
    "Rehearsal": [f"/c/hill/quality/rehearsals/{REHEARSAL}/"],
    "Rehearsal's studies": [
        f"/c/hill/quality/rehearsals/{REHEARSAL}/studies/?baseline=LOW&candidate=MEDIUM"
    ],
    "Export of signed films": ["/c/hill/quality/export/"],
    "Audit trail": ["/c/hill/audit/"],
    "Who has seen a patient": ["/c/hill/audit/?patient={patient}"],
    "Admin: studies": ["/admin/studies/study/"],
    "Admin: patients": ["/admin/studies/patient/"],
    "Admin: analyses": ["/admin/inference/analysis/"],
    "Admin: audit trail": ["/admin/accounts/auditentry/"],
    "Admin: tier counts": ["/admin/reports/tiercounts/"],
}


def blanks(server):
    rows = server.sql(
        "select s.id, p.id, p.number from studies_study s join studies_patient p "
        f"on p.id = s.patient_id order by s.id limit {VISITS + 1}"
    )
    names = ("".join(random.choices(SYLLABLES, k=4)) for _ in rows)  # Few or none match.
    return [
        {"study": UUID(str(study)), "patient": UUID(str(patient)), "number": number, "name": name}
        for (study, patient, number), name in zip(rows, names, strict=True)
    ]


def milliseconds(server):
    """The 95th percentile of each page, after one visit to warm it."""
    browser, filled, found = signed_in(server), blanks(server), {}
    wait_for(lambda: "Counted on" in browser.get(f"{server.url}/c/hill/quality/").text, 300)
    wait_for(lambda: server.sql("select 1 from reports_pastcounts"), 700)
    for name, (path, *search) in PAGES.items():
        times = [
            timed(
                browser.post if search else browser.get,
                server.url + path.format(**blank),
                data={"search": search[0].format(**blank)} if search else None,
            )
            for blank in filled
        ]
        found[name] = 1000 * quantiles(times[1:], n=20, method="inclusive")[-1]
    return found


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the seeded homes")
    parser.add_argument("--unread", action="store_true", help="a clinic that has never signed")
    parser.add_argument("--postgres", action="store_true", help="on a PostgreSQL that it starts")
    options, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            folder = (options.keep or Path(scratch)) / f"{size}{'-unread' * options.unread}"
            server = seeded(folder, size, options.unread)
            with ExitStack() as running:
                if options.postgres:
                    server = moved(server, running.enter_context(Postgres()).url)
                results.append(milliseconds(running.enter_context(server)))
    small, large = results
    rows = [
        [name, f"{small[name]:.0f}", f"{ms:.0f}", f"{ms / small[name]:.1f}"]
        for name, ms in large.items()
    ]
    show(["p95, ms", *(f"{size:,}" for size in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
