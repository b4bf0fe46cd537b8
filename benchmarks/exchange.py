"""Times C-STORE and STOW-RS beside the API's upload, and FHIR searches, each at two sizes.

Usage: python benchmarks/exchange.py [--keep FOLDER]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import requests
from harness import show, timed
from seeding import seeded

from tests.exchange.conftest import film
from tests.exchange.hospital import Hospital, adding_device
from tests.films import chest
from tests.peers import wait_for

SIZES = 20_000, 200_000
FILMS, REPEATS = 10, 7
SIDES = (1024, 3238)  # 2 MB a film, and ten times that
SEARCHES = (
    "DiagnosticReport",
    "DiagnosticReport?patient.identifier=p0000077",
    "DiagnosticReport?identifier=A77",
    "DiagnosticReport?date=ge{last_year}-10&date=le{last_year}-12",
    "DiagnosticReport?date={last_year}&_sort=date",
    "DiagnosticReport?status=preliminary",
    "DiagnosticReport?status=amended",
    "DiagnosticReport?status=entered-in-error",
    "ImagingStudy?identifier=urn:oid:1.77",
    "Observation?value-concept=HIGH",
    "Patient",
    "Patient?identifier=p0000077",
    "Patient?birthdate=1970-03-01",
    "Patient?name=bakeli+mo",
)


def film_rates(hospital, side):
    """Films a second until the sender is answered, while one worker scores them."""
    api = hospital.api()
    pixels = np.asarray(chest().resize((side, side))).astype(np.uint16) * 16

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
        wait_for(lambda: not hospital.sql("select 1 from studies_film where status = 'queued'"))
        rates.append(FILMS / timed(send, paths))
    figures = [*rates, rates[1] / rates[0], rates[2] / rates[0]]
    return [f"{pixels.nbytes / 2**20:.0f} MB", *(f"{figure:.1f}" for figure in figures)]


def milliseconds(server):
    """The median of each search."""
    server.sql(
        "update studies_study set accession_number = 'A' || rowid, study_uid = '1.' || rowid"
    )
    api, year = server.api(), server.sql("select max(taken_on) from studies_study")[0][0][:4]

    def search(path):
        api.get(f"{server.url}/fhir/{path.format(last_year=int(year) - 1)}").raise_for_status()

    return [1000 * median(timed(search, path) for _ in range(REPEATS)) for path in SEARCHES]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the seeded homes")
    options, times = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        hospital = Hospital(Path(scratch, "hospital"))
        hospital.set_up(adding_device("CONSOLE"))
        with hospital:
            rates = [film_rates(hospital, side) for side in SIDES]
        ways = ["Upload", "C-STORE", "STOW-RS", "C-STORE ÷ upload", "STOW-RS ÷ upload"]
        show(["Films a second", *ways], rates)
        for size in SIZES:
            with seeded((options.keep or Path(scratch)) / str(size), size) as server:
                times.append(milliseconds(server))
    rows = [
        [path, f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f}"]
        for path, small, large in zip(SEARCHES, *times, strict=True)
    ]
    show(["Median, ms", *(f"{size:,}" for size in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
