"""Secrets that let someone in. Each is shown once, and only its hash is stored."""

import hashlib
import secrets

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .owned import ClinicOwned
from .people import Role, User


def digest_of(secret: str) -> str:
    """A quick hash will do, since the secret is 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Credential(ClinicOwned):
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    PREFIX = ""
    SECRET_FIELDS = ("digest",)

    class Meta:
        abstract = True

    def new_secret(self) -> str:
        secret = self.PREFIX + secrets.token_urlsafe(32)
        self.digest = digest_of(secret)
        return secret


class Invitation(Credential):
    """It is deleted when it is used."""

    email = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class MachineKey(Credential):
    class Scope(models.TextChoices):
        UPLOAD = "upload", _("Send films, and read nothing")
        READ = "read", _("Read studies and patients, and change nothing")

    PREFIX = "psk_"

    # An account that can't sign in, and stands for the machine in the audit trail
    user = models.OneToOneField(User, models.PROTECT, related_name="key")
    scope = models.CharField(max_length=8, choices=Scope)
    last_used_at = models.DateTimeField(null=True, blank=True)


class SpentToken(models.Model):
    """A refresh token that has been used, until it would have expired."""

    id = models.CharField(primary_key=True, max_length=64)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.id
