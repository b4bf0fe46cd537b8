"""Changing and resetting passwords, and ending logins. None of it lifts two-factor."""

from typing import Any

from axes.utils import reset as forget_wrong_passwords
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.cache import cache
from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from . import mail
from .models import Membership, Role, User
from .services import audit_account

SECONDS_BETWEEN_EMAILS = 120


class ResetTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        """An admin's link dies if they leave, or the account comes to open another clinic."""
        clinics = user.memberships.values_list("clinic", flat=True)
        admins = Membership.objects.filter(clinic__in=clinics, role=Role.ADMIN)
        ids = sorted(map(str, [*clinics, *admins.values_list("pk", flat=True)]))
        opens = f"{ids} {user.is_superuser} {user.sign_outs}"
        return super()._make_hash_value(user, timestamp) + opens


tokens = ResetTokens()


def reset_path(*, user: User, by: User | None) -> str:
    audit_account(by=by, action="reset_link_made", user=user)
    return reverse("password-reset", args=_reset_arguments(user))


def email_reset_link(*, email: str) -> None:
    """It takes as long, and says as little, whether or not the address has an account."""
    user = User.objects.filter(email=email.lower(), is_active=True).first()
    if user and cache.add(f"reset-{user.pk}", True, SECONDS_BETWEEN_EMAILS):
        link = mail.link("password-reset", *_reset_arguments(user))
        mail.send_later("password", [user.email], link=link)


@transaction.atomic
def set_password(*, user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    forget_wrong_passwords(username=user.email)
    audit_account(by=user, action="password_changed", user=user)


@transaction.atomic
def sign_out_everywhere(*, user: User) -> None:
    end_logins(user)
    audit_account(by=user, action="signed_out_everywhere", user=user)


def end_logins(user: User) -> None:
    User.objects.filter(pk=user.pk).update(sign_outs=F("sign_outs") + 1)
    user.refresh_from_db(fields=["sign_outs"])


def _reset_arguments(user: User) -> list[str]:
    return [urlsafe_base64_encode(str(user.pk).encode()), tokens.make_token(user)]
