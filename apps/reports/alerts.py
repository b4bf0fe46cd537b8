"""Emails a clinic's admins when a HIGH study has waited too long."""

from datetime import timedelta

from django.utils import timezone

from apps.accounts import mail
from apps.accounts.models import Clinic
from apps.accounts.services import working_in
from apps.studies.models import UNREAD, Study, Tier


def send_alerts() -> None:
    for clinic in Clinic.objects.filter(status=Clinic.Status.ACTIVE, alert_after__isnull=False):
        with working_in(clinic):
            _alert(clinic)


def _alert(clinic: Clinic) -> None:
    """Once for each study. The email says how many wait, and nothing about any of them."""
    assert clinic.alert_after
    since = timezone.now() - timedelta(minutes=clinic.alert_after)
    late = Study.objects.filter(UNREAD, tier=Tier.HIGH, unread_since__lt=since)
    new = list(late.filter(alerted=False).values_list("pk", flat=True)[:10_000])
    if new and mail.send_to_admins(
        "waiting",
        clinic,
        count=late.count(),
        link=mail.link("worklist", clinic.slug),
    ):
        Study.objects.filter(pk__in=new).update(alerted=True)
