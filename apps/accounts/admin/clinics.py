"""Clinics: the operator approves and suspends them, and an admin changes their own's settings."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from .. import joining
from ..forms import SettingsForm
from ..models import Clinic
from ..services import audit
from .base import Guarded, administered, site


@admin.register(Clinic, site=site)
class ClinicAdmin(Guarded):
    form = SettingsForm
    list_display = ["name", "slug", "status", "time_zone", "created_at"]
    list_filter = ["status"]
    search_fields = ["name", "slug"]
    ordering = ["name"]
    actions = ["approve", "suspend"]

    def is_open_to(self, request: Any) -> bool:
        return request.user.is_superuser or bool(administered(request))

    def has_operator_permission(self, request: Any) -> bool:
        return request.user.is_superuser

    def has_add_permission(self, request: Any) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        """Only a request that was never approved."""
        is_request = obj and obj.status == Clinic.Status.PENDING and not obj.memberships.exists()
        return request.user.is_superuser and bool(is_request)

    def get_queryset(self, request: Any) -> QuerySet[Clinic]:
        clinics = super().get_queryset(request)
        own = [clinic.pk for clinic in administered(request)]
        return clinics if request.user.is_superuser else clinics.filter(pk__in=own)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return ["name", "slug", "time_zone", "applicant_email"]
        return [*self.get_readonly_fields(request, obj), *SettingsForm.Meta.fields]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["slug", "status", "applicant_email", "application"] if obj else []

    def save_model(self, request: Any, obj: Clinic, form: Any, change: bool) -> None:
        if not change:
            obj.save()
            self._set_status(request, obj, Clinic.Status.ACTIVE)
        elif form.changed_data:
            obj.save(update_fields=form.changed_data)
            now = {name: form.cleaned_data[name] for name in form.changed_data}
            if obj.status != Clinic.Status.PENDING:  # A request has no trail, and can be deleted.
                audit(by=request.user, action="settings_changed", subject=obj, now=now)

    @admin.action(description="Approve or reactivate", permissions=["operator"])
    def approve(self, request: HttpRequest, chosen: QuerySet[Clinic]) -> None:
        for clinic in chosen:
            self._set_status(request, clinic, Clinic.Status.ACTIVE)

    @admin.action(description="Suspend", permissions=["operator"])
    def suspend(self, request: HttpRequest, chosen: QuerySet[Clinic]) -> None:
        for clinic in chosen:
            self._set_status(request, clinic, Clinic.Status.SUSPENDED)

    def _set_status(self, request: Any, clinic: Clinic, status: Clinic.Status) -> None:
        invited = joining.set_status(clinic=clinic, status=status, by=request.user)
        self.message_user(request, f"{clinic} is {status}.")
        if invited and invited.email():
            self.message_user(request, f"An invitation went to {clinic.applicant_email}.")
        elif invited:
            link = request.build_absolute_uri(reverse("join", args=[invited.secret]))
            self.message_user(request, f"Give {clinic.applicant_email} this link to join: {link}")
