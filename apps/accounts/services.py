"""Makes clinics and members, and says who belongs where."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from uuid import UUID

from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django_scopes import scope

from .models import AuditEntry, Clinic, ClinicOwned, Membership, Role, User

SETUP_LINK_SECONDS = 24 * 60 * 60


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
    user = known or create_user(email=email, password=password, name=name)
    if user.memberships.filter(clinic=clinic).exists():
        raise ValidationError(_("That person is already a member of this clinic."))
    return Membership.objects.create(clinic=clinic, user=user, role=role), known is None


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
    Clinic.objects.select_for_update(no_key=True).get(pk=clinic.pk)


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
    AuditEntry.objects.create(
        clinic_id=subject.pk if isinstance(subject, Clinic) else subject.clinic_id,
        user=by,
        action=AuditEntry.Action(action),
        subject=subject.pk,
        patient=patient,
        details=details,
    )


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
    clinic = create_clinic(name=clinic_name, slug=_free_slug(clinic_name), time_zone=time_zone)
    operator = create_user(email=email, password=password, name=name, operator=True)
    Membership.objects.create(clinic=clinic, user=operator, role=Role.ADMIN)
    return operator


def _free_slug(name: str) -> str:
    stem = slugify(name)[:40].strip("-") or "clinic"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Clinic.objects.filter(slug=slug).exists())
