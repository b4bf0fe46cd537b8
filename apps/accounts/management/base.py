"""The base of commands that use the database."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from pulmoscan.database import upgrade

from ..models import Clinic, User


class DatabaseCommand(BaseCommand):
    """Migrates first, so that it works on an empty home. A broken rule is a one-line error."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        upgrade()
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error


def clinic_named(slug: str) -> Clinic:
    try:
        return Clinic.objects.get(slug=slug)
    except Clinic.DoesNotExist:
        slugs = ", ".join(Clinic.objects.values_list("slug", flat=True)) or "none yet"
        raise CommandError(f"No clinic has the slug {slug!r}. There are: {slugs}.") from None


def user_with(email: str) -> User:
    try:
        return User.objects.get_by_natural_key(email)
    except User.DoesNotExist:
        raise CommandError(f"No one has the address {email}.") from None
