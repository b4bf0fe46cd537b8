"""The audit trail: a clinic's for its admin, and the server's own for the operator."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django_scopes import scopes_disabled

from ..models import AuditEntry
from .base import LongListAdmin, OneClinicFilter, ReadOnly, administered, site


class TrailFilter(OneClinicFilter):
    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        server = [("*", "The server")] * request.user.is_superuser  # Its entries have no clinic.
        return super().lookups(request, model_admin) + server


@admin.register(AuditEntry, site=site)
class AuditAdmin(ReadOnly, LongListAdmin):
    fields = ["at", "clinic", "who", "action", "subject", "summary"]
    list_display = ["at", "who", "action", "summary"]
    list_select_related = ["user"]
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
