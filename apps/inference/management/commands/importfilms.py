import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from apps.accounts.management.base import DatabaseCommand, clinic_named
from apps.accounts.models import Clinic
from apps.accounts.services import working_in
from apps.inference.batches import Batch, Entry, Fate
from apps.studies.readers.folders import visible_files

SECONDS_BETWEEN_LOOKS = 3
Stamps = dict[Path, tuple[int, int]]  # Each file's size and time


class Command(DatabaseCommand):
    help = (
        "Takes in the films and ZIPs in a folder, and changes nothing there. `serve` scores them."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--clinic", required=True, metavar="SLUG")
        parser.add_argument(
            "--priors", action="store_true", help="an archive: scored last, and kept off the list"
        )
        parser.add_argument("--watch", action="store_true", help="keep taking new files")

    def handle(self, folder: Path, clinic: str, priors: bool, watch: bool, **options: Any) -> None:
        if not folder.is_dir():
            raise CommandError(f"{folder} is not a folder.")
        self.batch = Batch(clinic_named(clinic), priors)
        self.counts: Counter[Fate] = Counter()
        self.unreadable: set[Path] = set()
        self._check_active()
        with working_in(self.batch.clinic):
            if watch:
                with suppress(KeyboardInterrupt):
                    self._watch(folder)
            else:
                for path in tqdm(self._stamps(folder), "Importing", unit="file", disable=None):
                    self._take(path)
        tally = ", ".join(f"{fate.label}: {count}" for fate, count in self.counts.items())
        self.stdout.write(tally or "No files.")
        if self.counts[Fate.FAILED] and not watch:
            raise CommandError("Some files weren't stored. Run it again: repeats are skipped.")

    def _watch(self, folder: Path) -> None:
        """A file is taken once it is the same at two looks, as a console may still be writing."""
        before: Stamps = {}
        taken: Stamps = {}
        while True:
            now = self._stamps(folder)
            for path, stamp in now.items():
                if stamp == before.get(path) != taken.get(path):
                    self._check_active()
                    if self._take(path):
                        taken[path] = stamp
            before, taken = now, {path: taken[path] for path in taken.keys() & now.keys()}
            time.sleep(SECONDS_BETWEEN_LOOKS)

    def _check_active(self) -> None:
        if not Clinic.objects.filter(pk=self.batch.clinic.pk, status=Clinic.Status.ACTIVE).exists():
            raise CommandError(f"{self.batch.clinic} is not active.")

    def _stamps(self, folder: Path) -> Stamps:
        stamps = {}
        for path in visible_files(folder, self._cant_list):
            with suppress(FileNotFoundError):  # A console renames a file when it has written it.
                found = path.stat()
                stamps[path] = (found.st_size, found.st_mtime_ns)
        return stamps

    def _cant_list(self, folder: Path) -> None:
        if folder not in self.unreadable:
            self.unreadable.add(folder)
            self._report([Entry(str(folder), Fate.FAILED, message="The folder can't be read.")])

    def _take(self, path: Path) -> bool:
        """False if it should be tried again."""
        try:
            with path.open("rb") as file:
                return self._report(self.batch.take(str(path), file))
        except OSError as error:
            return self._report([Entry(str(path), Fate.FAILED, message=str(error.strerror))])

    def _report(self, entries: Iterable[Entry]) -> bool:
        failed = self.counts[Fate.FAILED]
        for entry in entries:
            self.counts[entry.fate] += 1
            name = "".join(c if c.isprintable() else "?" for c in entry.name)
            with tqdm.external_write_mode():
                self.stdout.write(f"{name}: {entry.fate.label}. {entry.message}".strip())
                self.stdout.flush()
        return self.counts[Fate.FAILED] == failed
