"""Times films in by C-STORE and STOW-RS beside the API's upload, and FHIR searches, at two sizes.

Usage: python benchmarks/exchange.py [STUDIES], where STUDIES is the smaller clinic's size.
"""

import os
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

import django
import numpy as np
import requests
from tabulate import tabulate

FILMS, REPEATS = 10, 7
SIDES = (1024, 3238)  # 2 MB a film, and ten times that
SEARCHES = (
    "DiagnosticReport",
    "DiagnosticReport?patient.identifier=P77",
    "DiagnosticReport?identifier=ORDER77",
    "DiagnosticReport?date=ge2024-01&date=le2024-03",
    "DiagnosticReport?date=2021&_sort=date",
    "DiagnosticReport?status=preliminary",
    "DiagnosticReport?status=amended",
    "DiagnosticReport?status=entered-in-error",
    "ImagingStudy?identifier=urn:oid:1.2.77",
    "Observation?value-concept=HIGH",
    "Patient",
    "Patient?identifier=P77",
    "Patient?birthdate=1970-03-01",
    "Patient?name=family7777+given",
)


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def film_rates(hospital, side):
    """Films a second until the sender is answered, while one worker scores them."""
    from tests import films
    from tests.exchange.conftest import film

    api = hospital.api()
    pixels = np.asarray(films.chest().resize((side, side))).astype(np.uint16) * 16

    def c_store(paths):
        assert hospital.call("storescu", *paths).count("Response (Success)") == len(paths)

    def stow(paths):
        kind = {"Content-Type": 'multipart/related; type="application/dicom"; boundary=edge'}
        for path in paths:
            body = b"--edge\r\n\r\n" + path.read_bytes() + b"\r\n--edge--"
            address = f"{hospital.url}/dicomweb/studies"
            requests.post(address, body, headers=api.headers | kind).raise_for_status()

    def upload(paths):
        for path in paths:
            api.upload(path.read_bytes()).raise_for_status()

    rates = []
    for send in (upload, c_store, stow):
        paths = [hospital.file(f"{n}.dcm", film(pixels, BitsStored=12)) for n in range(FILMS)]
        while hospital.rows("select 1 from studies_film where status = 'queued'"):
            time.sleep(0.1)
        rates.append(FILMS / timed(lambda send=send, paths=paths: send(paths)))
    return [f"{pixels.nbytes / 2**20:.0f} MB", *rates, rates[1] / rates[0], rates[2] / rates[0]]


def fill(clinic, numbers, span):
    """Rows alone, two studies to a patient, spread over six years. Most are signed."""
    from django.db import transaction
    from django.utils import timezone

    from apps.studies.models import Film, Patient, Study
    from apps.studies.readers import Identity

    patients, studies, films, now = [], [], [], timezone.now()
    for n in numbers:
        at = now - timedelta(days=6 * 365 * (n * 7919 % span) / span)
        if n % 2 == 0:
            born = at.date().replace(year=1940 + n % 60, day=1)
            patients.append(Patient(clinic=clinic, created_at=at))
            patients[-1].identity = Identity(f"P{n // 2}", f"Family{n // 2}, Given", born)
        both = {"clinic": clinic, "received_at": at, "status": "assessed", "score": 0.5}
        both |= {"tier": "LOW" if n % 5 else "HIGH", "side": "right", "study_uid": f"1.2.{n}"}
        reading = {"finding": "no_pneumonia"} if n % 500 else {"unread_since": at}
        study = Study(patient=patients[-1], accession_number=f"ORDER{n}", **reading, **both)
        study.taken_on = study.received_on = at.date()
        studies.append(study)
        films.append(Film(study=study, sha256=str(n), size=1, width=1, height=1, **both))
    with transaction.atomic():
        for rows in (patients, studies, films):
            type(rows[0]).objects.bulk_create(rows, 500)


def search_times(hospital):
    api = hospital.api()

    def search(path):
        return timed(lambda: api.get(f"{hospital.url}/fhir/{path}").raise_for_status())

    return [1000 * median(search(path) for _ in range(REPEATS)) for path in SEARCHES]


def main(size):
    sys.path.insert(0, str(Path(__file__).parents[1]))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PULMOSCAN_HOME"] = f"{folder}/home"  # The server's own
        os.environ["DJANGO_SETTINGS_MODULE"] = "pulmoscan.settings"
        django.setup()
        from apps.accounts.models import Clinic
        from apps.accounts.services import working_in
        from tests.exchange.hospital import Hospital, adding_device

        hospital, times = Hospital(Path(folder)), []
        hospital.set_up(adding_device("CONSOLE"))
        with hospital, working_in(clinic := Clinic.objects.get()):
            rates = [film_rates(hospital, side) for side in SIDES]
            for numbers in (range(size), range(size, 10 * size)):
                for start in numbers[::10_000]:
                    fill(clinic, range(start, min(start + 10_000, numbers.stop)), 10 * size)
                times.append(search_times(hospital))
    columns = ["Films a second", "Upload", "C-STORE", "STOW-RS", "C-STORE ÷", "STOW-RS ÷ upload"]
    print(tabulate(rates, columns, "github", floatfmt=".1f"), end="\n\n")
    rows = [(path, few, many, many / few) for path, few, many in zip(SEARCHES, *times, strict=True)]
    columns = ["Milliseconds", f"{size:,} studies", f"{10 * size:,}", "Ratio"]
    print(tabulate(rows, columns, "github", floatfmt=".1f"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000)
