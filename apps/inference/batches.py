"""Takes in a file or a ZIP of files, with an outcome for each. One bad file stops no other."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Clinic, User
from apps.studies.models import Study
from apps.studies.readers import UnusableFile, archives, check_bytes

from .services import receive_film

logger = logging.getLogger(__name__)


class Fate(models.TextChoices):
    ACCEPTED = "accepted", _("Accepted")
    IN_DOUBT = "in_doubt", _("Accepted, patient not confirmed")
    REPEAT = "repeat", _("Already here")
    REFUSED = "refused", _("Refused")
    FAILED = "failed", _("Not stored")


@dataclass(frozen=True)
class Entry:
    name: str
    fate: Fate
    study: Study | None = None
    message: str = ""
    remaining: int = 0  # How many more files its ZIP holds


@dataclass(frozen=True)
class Batch:
    clinic: Clinic
    priors: bool = False
    sent_by: User | None = None

    def take(self, name: str, file: IO[bytes]) -> Iterator[Entry]:
        if not archives.is_zip(file.read(4)):
            yield self._take(name, partial(_whole, file))
            return
        try:
            with archives.open_zip(file) as archive:
                members = archives.members(archive)
                for done, member in enumerate(members, 1):
                    read = partial(archives.read_member, archive, member)
                    yield self._take(f"{name}/{member.filename}", read, len(members) - done)
                if not members:
                    yield Entry(name, Fate.REFUSED, message=str(_("The ZIP holds no files.")))
        except UnusableFile as refusal:
            yield Entry(name, Fate.REFUSED, message=refusal.message)

    def _take(self, name: str, read: Callable[[], bytes], remaining: int = 0) -> Entry:
        entry = partial(Entry, name, remaining=remaining)
        try:
            receipt = receive_film(
                clinic=self.clinic,
                file=ContentFile(read(), name),
                prior=self.priors,
                sent_by=self.sent_by,
            )
        except UnusableFile as refusal:
            return entry(Fate.REFUSED, message=refusal.message)
        except ValidationError as refusal:
            return entry(Fate.REFUSED, message=" ".join(refusal.messages))
        except Exception:
            logger.exception("Couldn't store a film of a batch")
            return entry(Fate.FAILED, message=str(_("The server had a fault. Send it again.")))
        study = receipt.study
        if receipt.is_repeat:
            withdrawn = study.withdrawn_because and str(_("Its study has been withdrawn."))
            return entry(Fate.REPEAT, study, withdrawn)
        return entry(
            Fate.ACCEPTED if study.patient else Fate.IN_DOUBT, study, study.get_doubt_display()
        )


def _whole(file: IO[bytes]) -> bytes:
    check_bytes(file.seek(0, 2))
    file.seek(0)
    return file.read()
