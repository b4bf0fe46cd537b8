"""Sends plain-text email, where the operator has named a mail server."""

from collections.abc import Sequence

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import translation


def send(name: str, to: Sequence[str], *, language: str | None = None, **context: object) -> bool:
    """A template's first line is the subject. Raises OSError if the server refuses."""
    if not (settings.SENDS_EMAIL and to):
        return False
    with translation.override(language or translation.get_language()):
        subject, _, body = render_to_string(f"mail/{name}.txt", context).strip().partition("\n")
    send_mail(subject, body.strip(), None, list(to))
    return True


def link(page: str, *arguments: object) -> str:
    """Never from a request's Host header, which its sender chooses."""
    return settings.PUBLIC_URL and settings.PUBLIC_URL + reverse(page, args=arguments)
