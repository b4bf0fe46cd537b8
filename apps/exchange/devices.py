"""Knows devices by their calls, keeps their logs, and notices when one falls silent."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts import mail
from apps.accounts.models import Clinic, User
from apps.accounts.services import audit, working_in

from .dicom.receiving import Answer
from .models import Arrival, Device, Stranger

MOST_STRANGERS = 200
LOG_KEPT = timedelta(days=90)


def approved(caller: Stranger | Device) -> Device | None:
    with scopes_disabled():  # The device is what says which clinic this is.
        devices = Device.objects.filter(is_approved=True, **caller.caller)
        return devices.select_related("clinic").first()


@transaction.atomic
def answer_call(caller: Stranger) -> Device | None:
    """Notes the call. A caller that is no approved device is listed for the operator."""
    now = timezone.now()
    if device := approved(caller):
        with working_in(device.clinic):
            Device.objects.filter(pk=device.pk).update(last_call_at=now)
        return device
    stranger, is_new = Stranger.objects.get_or_create(**caller.caller)
    Stranger.objects.filter(pk=stranger.pk).update(calls=F("calls") + 1, last_call_at=now)
    if is_new:
        oldest = list(Stranger.objects.values_list("pk", flat=True)[MOST_STRANGERS:])
        Stranger.objects.filter(pk__in=oldest).delete()
    return None


def check_unclaimed(device: Device) -> None:
    if (rival := approved(device)) and rival.pk != device.pk:
        raise ValidationError(f"These titles and this address are {rival}'s, at {rival.clinic}.")


@transaction.atomic
def approve(*, stranger: Stranger, clinic: Clinic, name: str, by: User) -> Device:
    """If the clinic's admin has already added the device, that row is the one approved."""
    with working_in(clinic):
        added = Device.objects.filter(**stranger.caller).first()
        device = added or Device(clinic=clinic, **stranger.caller)
        device.name, device.is_approved = name, True
        check_unclaimed(device)
        device.save()
    audit(by=by, action="connection_changed", subject=device, name=name, now=device.caller)
    Stranger.objects.filter(pk=stranger.pk).delete()
    return device


@transaction.atomic
def log(*, device: Device, sop_class_uid: str, answer: Answer) -> None:
    arrival = Arrival.objects.create(
        clinic=device.clinic,
        device=device,
        sop_class_uid=sop_class_uid[:64],
        outcome=answer.outcome,
        explanation=answer.explanation[:300],
        study=answer.study,
    )
    if answer.study:
        Device.objects.filter(pk=device.pk).update(last_film_at=arrival.at, alerted=False)


def silent_devices() -> list[Device]:
    return [device for device in Device.objects.select_related("clinic") if device.is_silent]


def watch() -> None:
    """Emails a clinic's admins once for each silence, and clears old lines from the logs."""
    for clinic in Clinic.objects.filter(status=Clinic.Status.ACTIVE):
        with working_in(clinic):
            Arrival.objects.filter(at__lt=timezone.now() - LOG_KEPT).delete()
            _alert(clinic)


def _alert(clinic: Clinic) -> None:
    new = [device for device in silent_devices() if not device.alerted]
    if new and mail.send_to_admins(
        "silent_devices",
        clinic,
        devices=new,
        link=mail.link("connections", clinic.slug),
    ):
        Device.objects.filter(pk__in=[device.pk for device in new]).update(alerted=True)
