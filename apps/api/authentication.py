"""A bearer is a person's token or a machine's key. Either is for one clinic, and checked afresh."""

from datetime import UTC, datetime
from typing import Any

from django.contrib.auth import authenticate, user_logged_in
from django.http import HttpRequest
from drf_spectacular.contrib.rest_framework_simplejwt import SimpleJWTScheme
from rest_framework.exceptions import AuthenticationFailed, ValidationError
from rest_framework.request import Request
from rest_framework_simplejwt.authentication import JWTAuthentication
from rest_framework_simplejwt.exceptions import TokenError
from rest_framework_simplejwt.tokens import RefreshToken, Token

from apps.accounts import keys, twofactor
from apps.accounts.models import Clinic, MachineKey, Membership, SpentToken, User
from apps.accounts.services import audit, memberships

LOGIN_MARK = 16  # Characters of the user's login hash


class Bearer(JWTAuthentication):
    def authenticate(self, request: Request) -> Any:
        """Makes `request.auth` the membership or the key."""
        header = self.get_header(request)
        if not (secret := header and self.get_raw_token(header)):
            return None
        if not secret.startswith(MachineKey.PREFIX.encode()):
            membership = _membership(self.get_validated_token(secret))
            return membership.user, membership
        if key := keys.key_for(secret.decode("latin-1")):
            return key.user, key
        raise AuthenticationFailed("That key is unknown or has been revoked.", "wrong_key")


class BearerScheme(SimpleJWTScheme):
    target_class = f"{__name__}.Bearer"


def sign_in(
    request: HttpRequest, *, email: str, password: str, otp: str = "", clinic: str = ""
) -> dict[str, str]:
    user = authenticate(request, username=email, password=password)
    if user is None:
        raise AuthenticationFailed("That email and password don't match an account.", "wrong_login")
    choices = [m for m in memberships(user) if clinic in ("", m.clinic.slug)]
    if not choices:
        raise AuthenticationFailed("You are not a member of that clinic, or of any.", "no_clinic")
    if len(choices) > 1:
        slugs = ", ".join(choice.clinic.slug for choice in choices)
        raise ValidationError({"clinic": [f"Name one of your clinics: {slugs}."]}, "required")
    if second_factor := twofactor.is_required(user):
        _check_code(user, otp)
    user_logged_in.send(User, request=request, user=user)
    address = request.META.get("REMOTE_ADDR")
    audit(by=user, action="signed_in", subject=choices[0].clinic, address=address, door="api")
    return _tokens(choices[0], second_factor)


def renew(*, refresh: Any) -> dict[str, str]:
    """Each refresh token works once."""
    try:
        token = RefreshToken(refresh)
    except TokenError as error:
        raise AuthenticationFailed(str(error), "token_not_valid") from error
    membership = _membership(token)
    expires_at = datetime.fromtimestamp(token["exp"], UTC)
    if not SpentToken.objects.get_or_create(id=token["jti"], expires_at=expires_at)[1]:
        raise AuthenticationFailed("That refresh token has been used.", "token_not_valid")
    return _tokens(membership, token["second_factor"])


def _tokens(membership: Membership, second_factor: bool) -> dict[str, str]:
    token = RefreshToken()
    token["member"], token["second_factor"] = str(membership.pk), second_factor
    token["login"] = membership.user.get_session_auth_hash()[:LOGIN_MARK]
    return {"access": str(token.access_token), "refresh": str(token)}


def _check_code(user: User, otp: str) -> None:
    if not twofactor.is_enrolled(user):
        message = "Sign in to the portal and set up two-factor first."
        raise AuthenticationFailed(message, "two_factor_not_set_up")
    if not otp:
        raise AuthenticationFailed("Give the code from your authenticator as otp.", "otp_required")
    if not twofactor.check_code(user=user, code=otp):
        raise AuthenticationFailed("That code is wrong or already used.", "wrong_otp")


def _membership(token: Token) -> Membership:
    try:
        membership = Membership.objects.select_related("user", "clinic").get(pk=token.get("member"))
    except Membership.DoesNotExist:
        membership = None
    if not membership or membership.clinic.status != Clinic.Status.ACTIVE:
        raise AuthenticationFailed("You no longer have access to this clinic.", "no_clinic")
    user = membership.user
    if not user.is_active or token["login"] != user.get_session_auth_hash()[:LOGIN_MARK]:
        raise AuthenticationFailed("This login has ended. Get a new token.", "token_not_valid")
    # Enrolling ends every login, so only a new role or a clinic's new rule is left to check.
    if not token["second_factor"] and twofactor.is_compulsory(user):
        message = "Get a new token, with your authenticator's code."
        raise AuthenticationFailed(message, "otp_required")
    return membership
