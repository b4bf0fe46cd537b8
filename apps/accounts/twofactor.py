"""Codes from an authenticator app, and the recovery codes that stand in for it."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.crypto import get_random_string
from django.utils.translation import gettext as _
from django_otp.models import Device
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from .models import Role, User
from .passwords import end_logins
from .services import audit_account

RECOVERY_CODES, RECOVERY_LENGTH = 10, 10
RECOVERY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that looks like another


def is_required(user: User) -> bool:
    return is_enrolled(user) or is_compulsory(user)


def is_compulsory(user: User) -> bool:
    asks = Q(role=Role.ADMIN) | Q(clinic__requires_two_factor=True)
    return user.is_superuser or user.memberships.filter(asks).exists()


def is_enrolled(user: User) -> bool:
    return TOTPDevice.objects.filter(user=user, confirmed=True).exists()


@transaction.atomic
def new_device(*, user: User, started: int | None) -> TOTPDevice:
    """Each login has its own, so that no one who saw an earlier QR code knows the secret."""
    unconfirmed = TOTPDevice.objects.filter(user=user, confirmed=False)
    if device := unconfirmed.filter(pk=started).first():
        return device
    unconfirmed.delete()
    return TOTPDevice.objects.create(user=user, confirmed=False)


@transaction.atomic
def enrol(*, device: TOTPDevice, code: str) -> list[str] | None:
    """Gives recovery codes if the code is right. It replaces any earlier authenticator."""
    if not device.verify_token(_plain(code)):
        return None
    TOTPDevice.objects.filter(user=device.user).exclude(pk=device.pk).delete()
    device.confirmed = True
    device.save(update_fields=["confirmed"])
    end_logins(device.user)
    audit_account(by=device.user, action="two_factor_enrolled", user=device.user)
    return _recovery_codes(device.user)


@transaction.atomic
def check_code(*, user: User, code: str) -> Device | None:
    """A code works once, and each wrong one doubles the wait before the next try."""
    code = _plain(code)
    kind = StaticDevice if len(code) == RECOVERY_LENGTH else TOTPDevice
    device = kind.objects.select_for_update().filter(user=user, confirmed=True).first()
    return device if device and device.verify_token(code) else None


@transaction.atomic
def new_recovery_codes(*, user: User) -> list[str]:
    if not is_enrolled(user):
        raise ValidationError(_("Set up two-factor first."))
    audit_account(by=user, action="recovery_codes_made", user=user)
    return _recovery_codes(user)


def recovery_codes_left(user: User) -> int:
    return StaticToken.objects.filter(device__user=user).count()


def turn_off(*, user: User) -> None:
    if is_compulsory(user):
        raise ValidationError(_("Your role or your clinic requires two-factor."))
    reset(user=user, by=user)


@transaction.atomic
def reset(*, user: User, by: User | None) -> None:
    """Ends their logins. They enrol again at the next, if they must."""
    TOTPDevice.objects.filter(user=user).delete()
    StaticDevice.objects.filter(user=user).delete()
    end_logins(user)
    audit_account(by=by, action="two_factor_reset", user=user)


def _recovery_codes(user: User) -> list[str]:
    device = StaticDevice.objects.get_or_create(user=user)[0]
    device.token_set.all().delete()
    codes = [get_random_string(RECOVERY_LENGTH, RECOVERY_LETTERS) for _n in range(RECOVERY_CODES)]
    StaticToken.objects.bulk_create(StaticToken(device=device, token=code) for code in codes)
    return [f"{code[:5]}-{code[5:]}" for code in codes]


def _plain(code: str) -> str:
    return code.replace(" ", "").replace("-", "").lower()
