"""Gives a DICOM object to intake, and says what C-STORE and STOW-RS should answer."""

import logging
from dataclasses import dataclass
from enum import IntEnum

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from apps.accounts.models import Clinic, User
from apps.inference.services import receive_film
from apps.studies.models import Study
from apps.studies.readers import FileFault

from ..models import Arrival

logger = logging.getLogger(__name__)
Outcome = Arrival.Outcome


class Status(IntEnum):
    """PS3.7 C.5 and PS3.4 B.2.3. STOW-RS uses the same numbers (PS3.18 I.2.2)."""

    SUCCESS = 0x0000
    CLASS_NOT_SUPPORTED = 0x0122
    NOT_AUTHORISED = 0x0124
    OUT_OF_RESOURCES = 0xA700  # The only one that is worth trying again
    CANNOT_UNDERSTAND = 0xC000


@dataclass(frozen=True)
class Answer:
    status: Status
    outcome: Outcome
    explanation: str = ""
    study: Study | None = None


def receive(*, clinic: Clinic, data: bytes, sent_by: User | None = None) -> Answer:
    try:
        receipt = receive_film(clinic=clinic, file=ContentFile(data), sent_by=sent_by)
    except ValidationError as refusal:
        return _refused(next(iter(refusal.error_dict.values()))[0])
    except Exception:
        logger.exception("Couldn't store a film for %s", clinic.slug)
        return Answer(Status.OUT_OF_RESOURCES, Outcome.FAILED)
    outcome = Outcome.REPEAT if receipt.is_repeat else Outcome.STORED
    return Answer(Status.SUCCESS, outcome, study=receipt.study)


def _refused(error: ValidationError) -> Answer:
    if error.code == FileFault.OWN_RESULT:  # Told of a failure, a PACS would send it for ever.
        return Answer(Status.SUCCESS, Outcome.RETURNED)
    other_kind = error.code == FileFault.NOT_RADIOGRAPH
    status = Status.CLASS_NOT_SUPPORTED if other_kind else Status.CANNOT_UNDERSTAND
    return Answer(status, Outcome.REFUSED, error.messages[0])
