"""Connections hold no patient's details, so the operator sees every clinic's."""

from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.admin.base import Guarded, administered
from apps.accounts.models import Clinic
from apps.accounts.services import audit


def clinics_of(request: Any) -> QuerySet[Clinic]:
    clinics = Clinic.objects.exclude(status=Clinic.Status.PENDING).order_by("name")
    own = [clinic.pk for clinic in administered(request)]
    return clinics if request.user.is_superuser else clinics.filter(pk__in=own)


class OwnerForm(forms.ModelForm):
    """A row's clinic is chosen when it is added, and never changes."""

    owner = forms.ModelChoiceField(Clinic.objects.none())  # `get_form` fills in the choices.

    def clean_owner(self) -> Clinic:
        self.instance.clinic = self.cleaned_data["owner"]
        return self.instance.clinic


class ConnectionsAdmin(Guarded):
    def is_open_to(self, request: Any) -> bool:
        return request.user.is_superuser or bool(administered(request))

    def get_queryset(self, request: Any) -> QuerySet:
        return self.model._base_manager.filter(clinic__in=clinics_of(request))


class SettingsAdmin(ConnectionsAdmin):
    """Each change goes in its clinic's audit trail."""

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return self.is_open_to(request)

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **more: Any) -> Any:
        form = super().get_form(request, obj, change, **more)
        if form.base_fields.pop("owner", None) and obj is None:
            clinics = clinics_of(request)
            only = clinics[0] if len(clinics) == 1 else None
            form.base_fields["owner"] = forms.ModelChoiceField(
                clinics, label="Clinic", initial=only
            )
        return form

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        """Its log goes with it, though no one may delete a line of that alone."""
        _, counts, _, protected = super().get_deleted_objects(objs, request)
        return [str(row) for row in objs], counts, set(), protected

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        # A webhook's path may hold its receiver's secret.
        shown = [name for name in form.changed_data if name not in ("owner", "path", "authority")]
        now = {name: str(getattr(obj, name)) for name in shown}
        audit(by=request.user, action="connection_changed", subject=obj, name=str(obj), now=now)

    @transaction.atomic
    def delete_model(self, request: Any, obj: Any) -> None:
        audit(by=request.user, action="connection_removed", subject=obj, name=str(obj))
        obj.delete()
