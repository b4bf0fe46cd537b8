"""Where results go."""

import base64
import re
import secrets
import ssl
from ipaddress import ip_address

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from apps.accounts.models import ClinicOwned

from .titles import OWN_TITLE, validate_title

validate_path = RegexValidator(r"^/[!-~]*\Z", "Give a path such as /hooks/xray, with no spaces.")


def validate_host(name: str) -> None:
    try:
        ip_address(name)
    except ValueError:
        message = "Give a host name or an IP address alone, such as pacs.example.org."
        RegexValidator(r"^([\w-]{1,63}\.)*[\w-]{1,63}\Z", message, flags=re.ASCII)(name)


def validate_certificate(text: str) -> None:
    try:
        ssl.create_default_context(cadata=text)
    except (ssl.SSLError, TypeError) as error:
        raise ValidationError("Paste a certificate, from its BEGIN line to its END.") from error


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class AllowedHost(ClinicOwned):
    """A port that the operator lets one clinic send to. No delivery connects to any other."""

    name = models.CharField("host", max_length=253, validators=[validate_host])
    port = models.PositiveIntegerField(validators=[MinValueValidator(1), MaxValueValidator(65535)])
    uses_tls = models.BooleanField(
        "TLS", default=True, help_text="Without it, results cross the network unencrypted."
    )
    authority = models.TextField(
        "certificate to trust",
        blank=True,
        validators=[validate_certificate],
        help_text="In PEM. Needed only if no public authority signed the host's certificate.",
    )
    is_allowed = models.BooleanField(
        "allowed", default=True, help_text="Untick it to stop all that is sent to this host."
    )

    class Meta:
        ordering = ["name", "port"]

    def __str__(self) -> str:
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"

    def tls(self) -> ssl.SSLContext | None:
        return ssl.create_default_context(cadata=self.authority or None) if self.uses_tls else None


class Destination(ClinicOwned):
    """It gets the results that are made after it was added."""

    class Kind(models.TextChoices):
        PACS = "pacs", "PACS (DICOM C-STORE)"
        HL7 = "hl7", "Records system (HL7 v2.5 over MLLP)"
        WEBHOOK = "webhook", "Webhook"

    name = models.CharField(max_length=100, help_text="What the staff call it.")
    kind = models.CharField(max_length=8, choices=Kind)
    host = models.ForeignKey(
        AllowedHost,
        models.PROTECT,
        related_name="+",
        help_text="If yours isn't listed, ask the operator to allow it.",
    )
    is_paused = models.BooleanField(
        "paused", default=False, help_text="Results wait, and go when you untick it."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # Corrections up to this time have been passed on.
    caught_up_to = models.DateTimeField(default=timezone.now, editable=False)
    # A PACS
    called_title = models.CharField(
        max_length=16, blank=True, validators=[validate_title], help_text="The PACS's AE title."
    )
    calling_title = models.CharField(
        max_length=16,
        default=OWN_TITLE,
        validators=[validate_title],
        help_text="The AE title that the PACS has for PulmoScan.",
    )
    # HL7
    receiving_application = models.CharField(max_length=20, blank=True, help_text="MSH-5")
    receiving_facility = models.CharField(max_length=20, blank=True, help_text="MSH-6")
    assigning_authority = models.CharField(
        max_length=20, blank=True, help_text="PID-3.4: its name for your record numbers."
    )
    attaches_pdf = models.BooleanField("attach the PDF", default=False)
    # A webhook
    path = models.CharField(max_length=500, default="/", validators=[validate_path])
    secret = models.CharField(max_length=64, default=new_secret, editable=False)

    SECRET_FIELDS = ("secret",)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.kind == self.Kind.PACS and not self.called_title:
            raise ValidationError({"called_title": "Give the PACS's AE title."})

    @property
    def is_open(self) -> bool:
        return self.host.is_allowed and not self.is_paused
