"""The base of everything that a clinic owns."""

import uuid
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from .clinics import Clinic

Row = TypeVar("Row", bound=models.Model)
if TYPE_CHECKING:
    from django.db.models import Manager as Scoped
else:
    Scoped = type(ScopedManager(clinic="clinic"))


class ClinicManager(Scoped[Row]):
    """django-scopes' manager as a named class, which django-stubs needs."""


class ClinicOwned(models.Model):
    """Can be read only inside `scope(clinic=...)`, and can't point at another clinic's rows."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="+", editable=False)

    objects: ClassVar[ClinicManager[Self]] = ClinicManager()
    SECRET_FIELDS: ClassVar[tuple[str, ...]] = ()  # Left out of the clinic's export

    class Meta:
        abstract = True

    def __str__(self) -> str:
        """Never a name or a record number, since this reaches logs."""
        return f"{self._meta.verbose_name} {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        for field in self._meta.fields:
            is_owned = isinstance(field.related_model, type) and issubclass(
                field.related_model, ClinicOwned
            )
            other = getattr(self, field.name) if is_owned else None
            if isinstance(other, ClinicOwned) and other.clinic_id != self.clinic_id:
                raise ValueError(f"{self} can't refer to another clinic's {field.name}")
        super().save(*args, **kwargs)


class WriteOnce(ClinicOwned):
    """A record that is never changed. A later row takes its place."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise ValueError(f"{self} can't be changed")
        super().save(*args, **kwargs)


def stored_name(owner: ClinicOwned, filename: str) -> str:
    """Where a clinic's file goes. `filename` is one of ours, never the sender's."""
    return f"clinics/{owner.clinic_id}/{timezone.now():%Y/%m/%d}/{owner.pk}-{filename}"
