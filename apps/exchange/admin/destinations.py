"""The operator allows hosts, and a clinic's admin makes destinations of them."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from apps.accounts.admin import ReadOnly, site

from .. import sending
from ..models import AllowedHost, Delivery, Destination
from ..peers import Undelivered
from .base import ConnectionsAdmin, OwnerForm, SettingsAdmin, clinics_of

Kind = Destination.Kind
BY_KIND = {
    Kind.PACS: ["called_title", "calling_title"],
    Kind.HL7: [
        "receiving_application",
        "receiving_facility",
        "assigning_authority",
        "attaches_pdf",
    ],
    Kind.WEBHOOK: ["path", "secret"],
}


@admin.register(AllowedHost, site=site)
class AllowedHostAdmin(SettingsAdmin):
    form = OwnerForm
    list_display = ["__str__", "clinic", "uses_tls", "is_allowed"]
    readonly_fields = ["clinic"]

    def is_open_to(self, request: Any) -> bool:
        return request.user.is_superuser

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        return ["clinic" if obj else "owner", "name", "port", "uses_tls", "authority", "is_allowed"]


class HostField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj} ({obj.clinic}{', TLS' if obj.uses_tls else ''})"


class DestinationForm(forms.ModelForm):
    def clean_host(self) -> AllowedHost:
        host = self.cleaned_data["host"]
        self.instance.clinic = host.clinic
        return host


@admin.register(Destination, site=site)
class DestinationAdmin(SettingsAdmin):
    form = DestinationForm
    list_display = ["name", "test_button", "clinic", "kind", "host", "is_paused"]

    def get_fieldsets(self, request: Any, obj: Any = None) -> Any:
        own = [
            (kind.label, {"fields": [name for name in names if obj or name != "secret"]})
            for kind, names in BY_KIND.items()
            if obj is None or obj.kind == kind
        ]
        return [(None, {"fields": ["name", "kind", "host", "is_paused"]}), *own]

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        return ["kind", "secret"] if obj else []

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **more: Any) -> Any:
        form = super().get_form(request, obj, change, **more)
        hosts = AllowedHost._base_manager.filter(clinic__in=clinics_of(request), is_allowed=True)
        if obj:
            hosts = hosts.filter(clinic=obj.clinic) | AllowedHost._base_manager.filter(
                pk=obj.host_id
            )
        about = form.base_fields["host"].help_text
        form.base_fields["host"] = HostField(hosts.select_related("clinic"), help_text=about)
        return form

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.test))
        test = path("<path:object_id>/test/", view, name="exchange_destination_test")
        return [test, *super().get_urls()]

    @admin.display(description="Connection")
    def test_button(self, destination: Destination) -> str:
        address = reverse("admin:exchange_destination_test", args=[destination.pk])
        return format_html('<input type="submit" value="Test" formaction="{}">', address)

    def test(self, request: Any, object_id: str) -> HttpResponse:
        if not (destination := self.get_object(request, object_id)):
            raise Http404
        try:
            sending.test(destination=destination)
        except Undelivered as error:
            self.message_user(request, f"{destination}: {error}", messages.ERROR)
        else:
            self.message_user(request, f"{destination} answered.")
        return redirect("admin:exchange_destination_changelist")


@admin.register(Delivery, site=site)
class DeliveryAdmin(ReadOnly, ConnectionsAdmin):
    list_display = ["created_at", "clinic", "destination", "kind", "state", "fault", "detail"]
    fields = [*list_display, "attempts", "due_at", "sent_at", "study"]
    list_filter = ["state", "kind"]
    ordering = ["-created_at"]
    actions = ["retry"]

    @admin.action(description="Try again now")
    def retry(self, request: Any, chosen: QuerySet[Delivery]) -> None:
        self.message_user(
            request, f"Deliveries that are now due: {sending.retry(deliveries=chosen)}."
        )
