"""Sends plain-text email, where the operator has named a mail server."""

import logging
import threading
from collections.abc import Sequence

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import translation

logger = logging.getLogger(__name__)


def send(name: str, to: Sequence[str], *, language: str | None = None, **context: object) -> bool:
    """A template's first line is the subject. Raises OSError if the server refuses."""
    if not (settings.SENDS_EMAIL and to):
        return False
    with translation.override(language or translation.get_language()):
        subject, _, body = render_to_string(f"mail/{name}.txt", context).strip().partition("\n")
    send_mail(subject, body.strip(), None, list(to))
    return True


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
