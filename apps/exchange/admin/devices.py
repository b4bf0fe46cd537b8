"""A clinic's admin may add a device, but only the operator can approve one."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpResponse
from django.shortcuts import redirect

from apps.accounts.admin import OperatorAdmin, ReadOnly, site
from apps.accounts.models import Clinic

from .. import devices
from ..models import Arrival, Device, Stranger
from ..models.devices import CALLER_FIELDS
from .base import ConnectionsAdmin, OwnerForm, SettingsAdmin


class DeviceForm(OwnerForm):
    def clean(self) -> Any:
        given = self.cleaned_data
        if "is_approved" not in self.fields and set(CALLER_FIELDS) & set(self.changed_data):
            self.instance.is_approved = False
        if given.get("is_approved") and not self.errors:
            caller = {name: given[name] for name in CALLER_FIELDS}
            devices.check_unclaimed(Device(pk=self.instance.pk, **caller))
        return super().clean()


@admin.register(Device, site=site)
class DeviceAdmin(SettingsAdmin):
    form = DeviceForm
    list_display = ["name", "clinic", *CALLER_FIELDS, "is_approved", "last_film_at", "is_sending"]

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        editable = ["name", *CALLER_FIELDS, "silent_after", "is_approved"]
        return (
            ["clinic", *editable, "last_call_at", "last_film_at"] if obj else ["owner", *editable]
        )

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        fixed = ["clinic", "last_call_at", "last_film_at"]
        return fixed if request.user.is_superuser else [*fixed, "is_approved"]

    def get_changeform_initial_data(self, request: Any) -> dict[str, Any]:
        return {"is_approved": request.user.is_superuser}

    def save_model(self, request: Any, obj: Device, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if obj.is_approved:
            Stranger.objects.filter(**obj.caller).delete()

    @admin.display(boolean=True, description="Sending")
    def is_sending(self, device: Device) -> bool | None:
        return False if device.is_silent else (bool(device.last_film_at) or None)


class ApprovalForm(forms.ModelForm):
    clinic = forms.ModelChoiceField(
        Clinic.objects.filter(status=Clinic.Status.ACTIVE).order_by("name"),
        help_text="Saving approves the device. Every film that it sends will be this clinic's.",
    )
    name = forms.CharField(max_length=100, help_text="What the staff call it.")

    def clean(self) -> Any:
        devices.check_unclaimed(Device(**self.instance.caller))
        return super().clean()


@admin.register(Stranger, site=site)
class StrangerAdmin(OperatorAdmin):
    form = ApprovalForm
    list_display = readonly_fields = (*CALLER_FIELDS, "calls", "last_call_at")
    fields = [*readonly_fields, "clinic", "name"]

    def has_add_permission(self, request: Any) -> bool:
        return False

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return self.is_open_to(request)

    def save_model(self, request: Any, obj: Stranger, form: Any, change: bool) -> None:
        devices.approve(stranger=obj, by=request.user, **form.cleaned_data)

    def response_change(self, request: Any, obj: Stranger) -> HttpResponse:
        self.message_user(request, f"{obj} is approved.")
        return redirect("admin:exchange_device_changelist")


@admin.register(Arrival, site=site)
class ArrivalAdmin(ReadOnly, ConnectionsAdmin):
    list_display = fields = ["at", "clinic", "device", "kind", "outcome", "explanation"]
    list_filter = ["outcome"]
    search_fields = ["device__name"]
