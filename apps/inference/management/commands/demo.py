import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from apps.accounts import services as accounts
from apps.accounts.management.base import DatabaseCommand
from apps.accounts.models import Clinic, Role, User
from apps.inference import registry, tasks
from apps.inference.services import receive_film
from apps.studies import identity, readers
from apps.studies.models import Film, Status
from apps.studies.readers.folders import visible_files

SLUG, EMAIL = "demo", "demo@pulmoscan.invalid"
FILMS_OF_THE_FIRST_PATIENT, DAYS_APART = 3, 60  # So that there is a history to look at


class Command(DatabaseCommand):
    help = "Fills a demo clinic from a folder of films, scores them, and prints a login."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--most", type=int, default=200, help="films to take; default 200")

    def handle(self, folder: Path, most: int, **options: Any) -> str:
        if not folder.is_dir():
            raise CommandError(f"{folder} is not a folder.")
        registry.install_shipped()
        clinic = _clinic()
        with accounts.working_in(clinic):
            taken = 0
            for path in visible_files(folder, lambda unreadable: None):
                if taken < most:
                    taken += self._take(clinic, path, taken)
            if not taken:
                raise CommandError(f"There are no films in {folder}.")
            for _ in tqdm(Film.objects.filter(status=Status.QUEUED), "Scoring", disable=None):
                tasks.analyse_next()
        return (
            f"The demo clinic has {taken} films from {folder}. Start `serve`, and sign in with:\n\n"
            f"    Email: {EMAIL}\n    Password: {_new_password(clinic)}\n"
        )

    def _take(self, clinic: Clinic, path: Path, place: int) -> bool:
        """A DICOM file keeps its own patient. Any other gets a made-up one."""
        try:
            data = readers.read_file(path)
            has_patient = identity.number_key(readers.read_header(data).identity.number)
            details = {} if has_patient else _made_up(clinic, place)
            receive_film(clinic=clinic, file=ContentFile(data, path.name), **details)
        except (readers.UnusableFile, ValidationError) as refusal:
            self.stderr.write(f"Left out {path}: {refusal}")
            return False
        return True


def _clinic() -> Clinic:
    defaults = {"name": "Demo Clinic", "status": Clinic.Status.ACTIVE, "is_demo": True}
    clinic = Clinic.objects.get_or_create(slug=SLUG, defaults=defaults)[0]
    if not clinic.is_demo:
        raise CommandError(f"A real clinic has the slug {SLUG!r}. Use another PULMOSCAN_HOME.")
    return clinic


def _made_up(clinic: Clinic, place: int) -> dict[str, Any]:
    later_films = FILMS_OF_THE_FIRST_PATIENT - 1 - place
    number = 1 + max(-later_films, 0)
    return {
        "typed": readers.Identity(f"DEMO-{number:03}", f"Demo Patient {number}"),
        "taken_on": clinic.today() - timedelta(DAYS_APART * max(later_films, 0)),
    }


def _new_password(clinic: Clinic) -> str:
    password = secrets.token_urlsafe(12)
    user = User.objects.get_or_create(email=EMAIL, defaults={"name": "Demo Clinician"})[0]
    user.set_password(password)
    user.save()
    user.memberships.get_or_create(clinic=clinic, defaults={"role": Role.CLINICIAN})
    return password
