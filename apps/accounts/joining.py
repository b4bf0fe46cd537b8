"""The two ways in: asking for a new clinic, and an invitation to one that exists."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled

from . import mail
from .models import Clinic, Invitation, Membership, Role, User, digest_of
from .services import admit, audit, create_user, free_slug, require_admin, working_in

logger = logging.getLogger(__name__)
INVITATION_LIFE = timedelta(days=7)


@dataclass(frozen=True)
class Invited:
    invitation: Invitation
    secret: str

    def email(self) -> bool:
        """False if it didn't go, and the link has to be passed on by hand."""
        try:
            link = mail.link("join", self.secret)
            clinic = self.invitation.clinic
            return mail.send("invitation", [self.invitation.email], clinic=clinic, link=link)
        except OSError as error:
            logger.warning("Couldn't email an invitation: %s", error)
            return False


def apply_for_clinic(
    *, clinic_name: str, time_zone: str, name: str, email: str, about: str
) -> None:
    """Makes no account, so it can neither claim an address nor find out whose it is."""
    clinic = Clinic.objects.create(
        name=clinic_name,
        slug=free_slug(clinic_name),
        time_zone=time_zone,
        applicant_email=email.lower(),
        application=f"{name}\n{about}",
    )
    operators = User.objects.filter(is_superuser=True, is_active=True)
    addresses = list(operators.values_list("email", flat=True))
    link = mail.link("admin:accounts_clinic_change", clinic.pk)
    mail.send_later("application", addresses, link=link)


@transaction.atomic
def set_status(*, clinic: Clinic, status: Clinic.Status, by: User) -> Invited | None:
    """An active clinic with no members gets an invitation for whoever asked for it."""
    if not by.is_superuser:
        raise PermissionDenied
    if Clinic.objects.filter(pk=clinic.pk).exclude(status=status).update(status=status):
        audit(by=by, action="clinic_status_changed", subject=clinic, now=status)
    is_new = clinic.applicant_email and not clinic.memberships.exists()
    if status == Clinic.Status.ACTIVE and is_new:
        return _invite(clinic, clinic.applicant_email.lower(), Role.ADMIN, by)
    return None


@transaction.atomic
def invite(*, email: str, role: Role, by: Membership) -> Invited:
    require_admin(by)
    if by.clinic.memberships.filter(user__email=email.lower()).exists():
        raise ValidationError(_("That person is already a member of this clinic."))
    return _invite(by.clinic, email.lower(), role, by.user)


@transaction.atomic
def revoke(*, invitation: Invitation, by: Membership) -> None:
    require_admin(by)
    invitation.delete()
    audit(by=by.user, action="invitation_revoked", subject=by.clinic, email=invitation.email)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(
        expires_at__gt=timezone.now(), clinic__status=Clinic.Status.ACTIVE
    ).order_by("created_at")


def invitation_for(secret: str) -> Invitation | None:
    with scopes_disabled():
        return open_invitations().filter(digest=digest_of(secret)).select_related("clinic").first()


@transaction.atomic
def accept(*, invitation: Invitation, user: User) -> None:
    if user.email != invitation.email:
        raise ValidationError(_("This invitation is for another address. Sign out first."))
    with working_in(invitation.clinic):
        if not open_invitations().filter(pk=invitation.pk).delete()[0]:
            raise ValidationError(_("This link no longer works"))
        admit(clinic=invitation.clinic, user=user, role=invitation.role, by=invitation.invited_by)


@transaction.atomic
def accept_as_newcomer(*, invitation: Invitation, name: str, password: str) -> User:
    if User.objects.filter(email=invitation.email).exists():
        raise ValidationError(_("That didn't work. Sign in first, or ask for a new invitation."))
    user = create_user(email=invitation.email, password=password, name=name)
    User.objects.filter(pk=user.pk).update(may_be_claimed=True)
    accept(invitation=invitation, user=user)
    return user


def _invite(clinic: Clinic, email: str, role: Role, by: User) -> Invited:
    """It replaces any earlier one for that address."""
    expires_at = timezone.now() + INVITATION_LIFE
    invitation = Invitation(
        clinic=clinic, email=email, role=role, invited_by=by, expires_at=expires_at
    )
    secret = invitation.new_secret()
    with working_in(clinic):
        Invitation.objects.filter(email=email).delete()
        invitation.save()
    audit(by=by, action="invited", subject=clinic, email=email, role=role)
    return Invited(invitation, secret)
