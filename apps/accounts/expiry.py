"""Deletes logins, links and challenges that have run out."""

from captcha.models import CaptchaStore
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone
from django_scopes import scopes_disabled

from .models import Invitation, SpentToken


def delete_expired() -> None:
    SessionStore.clear_expired()
    CaptchaStore.remove_expired()
    with scopes_disabled():
        for model in (Invitation, SpentToken):
            model.objects.filter(expires_at__lt=timezone.now()).delete()
