"""What a clinic's admin can do to its members."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from . import passwords, twofactor
from .models import Invitation, Membership, Role, User
from .services import audit, require_admin, take_turn, working_in


@transaction.atomic
def change_role(*, member: Membership, role: str, by: User) -> None:
    if role != Role.ADMIN:
        _step_down(member)
    if Membership.objects.filter(pk=member.pk).exclude(role=role).update(role=role):
        audit(
            by=by, action="role_changed", subject=member.clinic, email=member.user.email, now=role
        )


@transaction.atomic
def remove(*, member: Membership, by: User) -> None:
    _step_down(member)
    member.delete()
    audit(by=by, action="member_removed", subject=member.clinic, email=member.user.email)


def reset_link(*, member: Membership, by: Membership) -> str:
    _check_only_here(member, by)
    User.objects.filter(pk=member.user_id).update(may_be_claimed=True)
    return passwords.reset_path(user=member.user, by=by.user)


def reset_two_factor(*, member: Membership, by: Membership) -> None:
    _check_only_here(member, by)
    twofactor.reset(user=member.user, by=by.user)


def check_not_last_admin(member: Membership) -> None:
    admins = Membership.objects.filter(clinic=member.clinic, role=Role.ADMIN, user__is_active=True)
    if list(admins.values_list("pk", flat=True)) == [member.pk]:
        message = _("%s would have no admin. Make someone else an admin first.")
        raise ValidationError(message % member.clinic, "last_admin")


def _step_down(member: Membership) -> None:
    """Their invitations end too, or they could let themselves back in."""
    take_turn(member.clinic)
    check_not_last_admin(member)
    with working_in(member.clinic):
        Invitation.objects.filter(invited_by=member.user).delete()


def _check_only_here(member: Membership, by: Membership) -> None:
    """Whoever can reset an account can take it over, with all that it opens."""
    require_admin(by)
    user = member.user
    if user == by.user:
        raise ValidationError(_("Change your own account on its own page."))
    if user.is_superuser or user.memberships.exclude(clinic=by.clinic).exists():
        message = _("This account isn't this clinic's alone. Ask whoever runs this server.")
        raise ValidationError(message, "not_only_here")
