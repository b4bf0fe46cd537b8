"""Makes clinics and users, says who belongs where, and writes the audit trail."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from uuid import UUID

from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django_scopes import scope

from .models import AuditEntry, Clinic, ClinicOwned, Membership, Role, User

SETUP_LINK_SECONDS = 24 * 60 * 60
SAME_LOOK = timedelta(minutes=10)


def create_clinic(*, name: str, slug: str, time_zone: str = "UTC") -> Clinic:
    clinic = Clinic(name=name.strip(), slug=slug, time_zone=time_zone, status=Clinic.Status.ACTIVE)
    clinic.full_clean()
    clinic.save()
    return clinic


def create_user(*, email: str, password: str, name: str = "", operator: bool = False) -> User:
    user = User(email=email.strip().lower(), name=name, is_superuser=operator)
    validate_password(password, user)
    user.set_password(password)
    user.full_clean()
    user.save()
    return user


@transaction.atomic
def add_member(
    *, clinic: Clinic, email: str, role: Role, password: str, name: str = ""
) -> tuple[Membership, bool]:
    """Also says whether the account is new. One that exists keeps its password."""
    known = User.objects.filter(email=email.strip().lower()).first()
    if known and known.may_be_claimed and not known.check_password(password):
        raise ValidationError(
            "That address has an account, whose password was set from a clinic's link, so it may "
            "be someone else's. Give its password, or have this clinic's admin invite them."
        )
    user = known or create_user(email=email, password=password, name=name)
    return admit(clinic=clinic, user=user, role=role, by=None), known is None


def admit(*, clinic: Clinic, user: User, role: str, by: User | None) -> Membership:
    if user.memberships.filter(clinic=clinic).exists():
        raise ValidationError(_("That person is already a member of this clinic."))
    audit(by=by, action="member_added", subject=clinic, email=user.email, role=role)
    return Membership.objects.create(clinic=clinic, user=user, role=role)


def memberships(user: User) -> QuerySet[Membership]:
    """The ones that give access today."""
    return (
        user.memberships.filter(clinic__status=Clinic.Status.ACTIVE)
        .select_related("clinic")
        .order_by("clinic__name")
    )


@contextmanager
def working_in(clinic: Clinic) -> Iterator[None]:
    """Queries see this clinic's rows alone, and times are shown in its zone."""
    with scope(clinic=clinic), timezone.override(clinic.zone):
        yield


def take_turn(clinic: Clinic) -> None:
    """Until this transaction ends, no other files a film or changes a patient in the clinic."""
    if connection.features.has_select_for_update:  # SQLite has only one writer at a time anyway.
        list(Clinic.objects.select_for_update(no_key=True).filter(pk=clinic.pk).values("pk"))


def require_clinician(membership: Membership) -> None:
    if not membership.is_clinician:
        raise PermissionDenied


def require_admin(membership: Membership) -> None:
    if not membership.is_admin:
        raise PermissionDenied


def audit(
    *,
    by: User | None,
    action: str,
    subject: Clinic | ClinicOwned,
    patient: UUID | None = None,
    **details: object,
) -> None:
    """`by` is None for a command run on the server."""
    AuditEntry(
        clinic_id=subject.pk if isinstance(subject, Clinic) else subject.clinic_id,
        user=by,
        action=AuditEntry.Action(action),
        subject=subject.pk,
        patient=patient,
        details=details,
    ).save()


def audit_look(
    *, by: User, action: str, subject: Clinic | ClinicOwned, patient: UUID | None = None
) -> None:
    """Once in a while, or a page's pictures and live updates would bury the trail."""
    recent = AuditEntry.objects.filter(subject=subject.pk, at__gt=timezone.now() - SAME_LOOK)
    if not recent.filter(user=by, action=action, patient=patient).exists():
        audit(by=by, action=action, subject=subject, patient=patient)


def audit_account(*, by: User | None, action: str, user: User, **details: object) -> None:
    """Goes in the trail of each of their clinics, and in the server's own."""
    details = details if by == user else {"email": user.email, **details}
    fields = {"user": by, "action": AuditEntry.Action(action), "details": details}
    for clinic_id in [None, *user.memberships.values_list("clinic", flat=True)]:
        AuditEntry(clinic_id=clinic_id, subject=user.pk, **fields).save()


def needs_setup() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def setup_token() -> str:
    return signing.dumps("", salt="setup")


def opens_setup(token: str) -> bool:
    """A token works once, because none works after there is an operator."""
    try:
        signing.loads(token, salt="setup", max_age=SETUP_LINK_SECONDS)
    except signing.BadSignature:
        return False
    return needs_setup()


@transaction.atomic
def set_up(*, clinic_name: str, time_zone: str, name: str, email: str, password: str) -> User:
    """Makes the operator, as the admin of the first clinic."""
    if not needs_setup():
        raise ValidationError(_("This server has already been set up."))
    clinic = create_clinic(name=clinic_name, slug=free_slug(clinic_name), time_zone=time_zone)
    operator = create_user(email=email, password=password, name=name, operator=True)
    admit(clinic=clinic, user=operator, role=Role.ADMIN, by=operator)
    return operator


def free_slug(name: str) -> str:
    stem = slugify(name)[:40].strip("-") or "clinic"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Clinic.objects.filter(slug=slug).exists())
