"""A token is for one person in one clinic, and is checked against both on every request."""

from typing import Any, cast

from django.contrib.auth import authenticate
from drf_spectacular.contrib.rest_framework_simplejwt import SimpleJWTScheme
from rest_framework.exceptions import AuthenticationFailed, ValidationError
from rest_framework.request import Request
from rest_framework_simplejwt.authentication import JWTAuthentication
from rest_framework_simplejwt.exceptions import TokenError
from rest_framework_simplejwt.tokens import RefreshToken, Token

from apps.accounts import twofactor
from apps.accounts.models import Membership, User
from apps.accounts.services import memberships


class ClinicToken(JWTAuthentication):
    def authenticate(self, request: Request) -> Any:
        """Makes `request.auth` the membership."""
        found = super().authenticate(request)
        return found and (found[0], _membership(cast(User, found[0]), found[1]))


class ClinicTokenScheme(SimpleJWTScheme):
    target_class = f"{__name__}.ClinicToken"


def sign_in(*, email: str, password: str, otp: str = "", clinic: str = "") -> dict[str, str]:
    user = authenticate(email=email, password=password)
    if user is None:
        raise AuthenticationFailed("That email and password don't match an account.", "wrong_login")
    choices = [m for m in memberships(user) if clinic in ("", m.clinic.slug)]
    if not choices:
        raise AuthenticationFailed("You are not a member of that clinic, or of any.", "no_clinic")
    if len(choices) > 1:
        slugs = ", ".join(choice.clinic.slug for choice in choices)
        raise ValidationError({"clinic": [f"Name one of your clinics: {slugs}."]}, "required")
    token = RefreshToken.for_user(user)
    token["clinic"] = str(choices[0].clinic_id)
    token["device"] = _second_factor(user, otp) if twofactor.is_required(user) else None
    return {"access": str(token.access_token), "refresh": str(token)}


def renew(*, refresh: Any) -> dict[str, str]:
    try:
        token = RefreshToken(refresh)
    except TokenError as error:
        raise AuthenticationFailed(str(error), "token_not_valid") from error
    _membership(cast(User, ClinicToken().get_user(token)), token)
    return {"access": str(token.access_token), "refresh": refresh}


def _second_factor(user: User, otp: str) -> int:
    if not twofactor.is_enrolled(user):
        message = "Sign in to the portal and set up two-factor first."
        raise AuthenticationFailed(message, "two_factor_not_set_up")
    if not otp:
        raise AuthenticationFailed("Give the code from your authenticator as otp.", "otp_required")
    device = twofactor.check_code(user=user, code=otp)
    if device is None:
        raise AuthenticationFailed("That code is wrong or already used.", "wrong_otp")
    return device.pk


def _membership(user: User, token: Token) -> Membership:
    membership = memberships(user).filter(clinic=token.get("clinic")).first()
    if membership is None:
        raise AuthenticationFailed("You no longer have access to this clinic.", "no_clinic")
    if twofactor.is_required(user) and not twofactor.has_device(user, token.get("device")):
        raise AuthenticationFailed(
            "Get a new token, with your authenticator's code.", "otp_required"
        )
    return membership
