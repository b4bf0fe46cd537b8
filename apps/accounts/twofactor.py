"""Codes from an authenticator app."""

from django.db import transaction
from django_otp.plugins.otp_totp.models import TOTPDevice

from .models import Role, User


def is_required(user: User) -> bool:
    return (
        user.is_superuser or user.memberships.filter(role=Role.ADMIN).exists() or is_enrolled(user)
    )


def is_enrolled(user: User) -> bool:
    return TOTPDevice.objects.filter(user=user, confirmed=True).exists()


@transaction.atomic
def device_for(user: User) -> TOTPDevice:
    """Their device. If they have none, a new one, which its first right code confirms."""
    return TOTPDevice.objects.get_or_create(user=user, defaults={"confirmed": False})[0]


@transaction.atomic
def check_code(*, user: User, code: str, enrolling: bool = False) -> TOTPDevice | None:
    """A code works once, and each wrong one doubles the wait before the next try."""
    devices = TOTPDevice.objects.select_for_update().filter(user=user, confirmed=not enrolling)
    device = devices.first()
    if device is None or not device.verify_token(code.replace(" ", "")):
        return None
    if enrolling:
        device.confirmed = True
        device.save(update_fields=["confirmed"])
    return device


def reset(*, user: User) -> None:
    """They enrol again at their next sign-in, if their role requires it."""
    TOTPDevice.objects.filter(user=user).delete()


def has_device(user: User, device_id: int | None) -> bool:
    return TOTPDevice.objects.filter(user=user, confirmed=True, pk=device_id).exists()
