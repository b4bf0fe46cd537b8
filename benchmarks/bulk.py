"""Times the commands and exports that handle many rows, at a usual size and at ten times that.

Usage: python benchmarks/bulk.py FOLDER, where FOLDER is a labelled set of films.
"""

import csv
import os
import random
import sys
import tempfile
from collections import defaultdict
from itertools import chain
from pathlib import Path

from harness import show, timed
from seeding import seeded, signed_in

from tests.whole.server import Server

STUDIES, PATIENTS, LABELLED = 2000, 10_000, 100


def own_files(server):
    """Seeded rows share one film's files. A backup must have one to copy for each."""
    for table, column in [("studies_film", "original"), ("inference_analysis", "preview")]:
        ((name,),) = server.sql(f"select distinct {column} from {table}")
        for (pk,) in server.sql(f"select id from {table}"):
            os.link(server.home / "files" / name, server.home / "files" / f"{name}-{pk}")
        server.sql(f"update {table} set {column} = {column} || '-' || id")


def stored(folder, scale):
    server = seeded(folder, STUDIES * scale)
    own_files(server)

    def run(*command, on=server):
        return timed(on.run, *command, check=True)

    label = f"{STUDIES:,} studies"
    yield f"`backup`, {label}", run("backup", "backup")
    yield f"`backup` again, {label}", run("backup", "backup")
    yield f"`restore`, {label}", run("restore", folder / "backup", on=Server(folder / "new"))
    yield f"`exportclinic`, {label}", run("exportclinic", "hill", "hill.zip")
    with server:
        browser = signed_in(server)
        yield f"CSV of {label}", timed(browser.get, f"{server.url}/c/hill/studies.csv")
        yield (
            f"CSV of the audit trail, {label}",
            timed(browser.get, f"{server.url}/c/hill/audit.csv"),
        )
    lines = (f"N{number},Name {number},1980-01-13\n" for number in range(PATIENTS * scale))
    (folder / "patients.csv").write_text("MRN,Name,DOB\n" + "".join(lines))
    yield (
        f"`importpatients`, {PATIENTS:,} rows",
        run("importpatients", "patients.csv", "--clinic=hill", "--save"),
    )


def labelled(folder, scale, source):
    with (source / "labels.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if row["population"] == "adult" and row["pneumonia"]
        ]
    rows = [row for row in rows if row["split"] == "train"]
    (data := folder / "data").mkdir(parents=True)
    (data / "images").symlink_to(source / "images")
    with (data / "labels.csv").open("w") as file:
        writer = csv.DictWriter(
            file, ["file", "patient", "age", "pneumonia"], extrasaction="ignore"
        )
        writer.writeheader()
        writer.writerows(random.Random(0).sample(rows, LABELLED * scale))
    run, label = Server(folder).run, f"{LABELLED} films"
    yield f"`evaluate`, {label}", timed(run, "evaluate", "--data", data, "--split=all", check=True)
    train = ["train", "--data", data, "--recipe=paper", "--out=model"]
    yield f"`train --recipe paper`, {label}", timed(run, *train, check=True)


def main(source):
    found = defaultdict(list)
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for name, seconds in chain(
                stored(folder / "a", scale), labelled(folder / "b", scale, source)
            ):
                print(f"{name}, times {scale}: {seconds:.1f} s", file=sys.stderr, flush=True)
                found[name].append(seconds)
    rows = [
        [name, f"{one:.1f}", f"{ten:.1f}", f"{ten / one:.1f}"] for name, (one, ten) in found.items()
    ]
    show(["Seconds, with start-up", "This size", "Ten times that", "Ratio"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
