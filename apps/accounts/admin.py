"""The operator's Django admin. It is a site of its own, so no library's models appear in it."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator

from .models import Clinic


class OperatorSite(admin.AdminSite):
    site_header = site_title = "PulmoScan administration"
    index_title = "This server"

    def has_permission(self, request: Any) -> bool:
        return super().has_permission(request) and request.user.is_verified()

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one door, and it asks for the second factor."""
        if request.user.is_authenticated:
            raise PermissionDenied
        return redirect_to_login(reverse("admin:index"))


site = OperatorSite()


@admin.register(Clinic, site=site)
class ClinicAdmin(admin.ModelAdmin):
    list_display = ["name", "slug", "status", "time_zone", "tier_preset"]
    search_fields = ["name", "slug"]
    ordering = ["name"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
