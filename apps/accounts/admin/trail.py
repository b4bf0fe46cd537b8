"""The audit trail: a clinic's for its admin, and the server's own for the operator."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django_scopes import scopes_disabled

from ..models import AuditEntry
from .base import ClinicRowsAdmin, ReadOnly, administered, site


class TrailFilter(admin.SimpleListFilter):
    """One trail at a time, so that an index gives the order."""

    title = parameter_name = "trail"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        own = [(str(clinic.pk), clinic.name) for clinic in administered(request)]
        return own + [("server", "The server")] * request.user.is_superuser

    def value(self) -> str:
        known = [key for key, _name in self.lookup_choices]
        return str(super().value()) if super().value() in known else known[0]

    def choices(self, changelist: Any) -> Any:
        return list(super().choices(changelist))[1:]  # Without "All"

    def queryset(self, request: Any, queryset: QuerySet) -> QuerySet:
        return queryset.filter(clinic=None if self.value() == "server" else self.value())


@admin.register(AuditEntry, site=site)
class AuditAdmin(ReadOnly, ClinicRowsAdmin):
    fields = ["at", "clinic", "who", "action", "subject", "summary"]
    list_display = ["at", "who", "action", "summary"]
    list_select_related = ["user"]
    sortable_by = ()
    ordering = ["-at"]

    def is_open_to(self, request: Any) -> bool:
        return request.user.is_superuser or bool(administered(request))

    def get_list_filter(self, request: Any) -> list:
        return [TrailFilter, "action"]

    def get_queryset(self, request: Any) -> QuerySet[AuditEntry]:
        own = Q(clinic__in=administered(request))
        with scopes_disabled():
            entries = AuditEntry.objects.order_by("-at")
        return entries.filter(own | Q(clinic=None) if request.user.is_superuser else own)

    def who(self, entry: AuditEntry) -> str:
        return str(entry.user or "The server")
