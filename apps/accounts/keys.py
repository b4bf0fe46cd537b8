"""Keys for machines. Each is for one clinic, and for either sending films or reading."""

import uuid
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils import timezone
from django_scopes import scopes_disabled

from .models import Clinic, MachineKey, Membership, Role, User, digest_of
from .services import audit, require_admin

MACHINES = "@machine.invalid"
USE_NOTED_EVERY = timedelta(minutes=10)


@transaction.atomic
def make(*, name: str, scope: str, by: Membership) -> str:
    """Gives the key itself, which can never be shown again."""
    require_admin(by)
    account = User.objects.create(
        email=uuid.uuid4().hex + MACHINES,
        name=name,
        password=make_password(None),
        is_active=False,
    )
    key = MachineKey(clinic=by.clinic, user=account, scope=scope)
    secret = key.new_secret()
    key.save()
    audit(by=by.user, action="key_made", subject=key, name=name, scope=scope)
    return secret


@transaction.atomic
def revoke(*, key: MachineKey, by: Membership) -> None:
    require_admin(by)
    audit(by=by.user, action="key_revoked", subject=key, name=key.user.name)
    key.delete()


def key_for(secret: str) -> MachineKey | None:
    with scopes_disabled():
        keys = MachineKey.objects.filter(digest=digest_of(secret))
        key = (
            keys.filter(clinic__status=Clinic.Status.ACTIVE)
            .select_related("clinic", "user")
            .first()
        )
        now = timezone.now()
        if key and not (key.last_used_at and key.last_used_at > now - USE_NOTED_EVERY):
            keys.update(last_used_at=now)
    return key


def acting_as(key: MachineKey) -> Membership:
    """Never saved. Services treat a machine as they do a technician."""
    return Membership(clinic=key.clinic, user=key.user, role=Role.TECHNICIAN)
