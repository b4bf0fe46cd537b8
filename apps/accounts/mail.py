"""Sends plain-text email, where the operator has named a mail server."""

import logging
import threading
from collections.abc import Sequence

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import translation

from .models import Clinic, Role

logger = logging.getLogger(__name__)


def send(name: str, to: Sequence[str], *, language: str | None = None, **context: object) -> bool:
    """A template's first line is the subject. Raises OSError if the server refuses."""
    if not (settings.SENDS_EMAIL and to):
        return False
    with translation.override(language or translation.get_language()):
        subject, _, body = render_to_string(f"mail/{name}.txt", context).strip().partition("\n")
    send_mail(subject, body.strip(), None, list(to))
    return True


def send_to_admins(name: str, clinic: Clinic, **context: object) -> bool:
    """For a chore, whose next round tries again if it wasn't sent."""
    admins = clinic.memberships.filter(role=Role.ADMIN, user__is_active=True)
    to = list(admins.values_list("user__email", flat=True))
    try:
        return send(name, to, language=clinic.report_language, clinic=clinic, **context)
    except OSError as error:
        logger.warning("Couldn't email the admins of %s: %s", clinic.slug, error)
        return False


def send_later(name: str, to: Sequence[str], **context: object) -> None:
    """In a thread, so that neither the wait nor a failure shows in the answer to a stranger."""
    language = translation.get_language()

    def try_to_send() -> None:
        try:
            send(name, to, language=language, **context)
        except OSError as error:
            logger.warning("Couldn't send the %s email: %s", name, error)

    threading.Thread(target=try_to_send, name="mail").start()


def link(page: str, *arguments: object) -> str:
    """Never from a request's Host header, which its sender chooses."""
    return settings.PUBLIC_URL + reverse(page, args=arguments)
