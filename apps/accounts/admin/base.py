"""The Django admin's site, and who sees what in it. No library's models appear in it."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.decorators import method_decorator
from django_scopes import scope

from ..models import Clinic, Role
from ..services import memberships

MOST_COUNTED = 5000


def administered(request: Any) -> list[Clinic]:
    """The active clinics of which the user is an admin."""
    if not hasattr(request, "administered"):
        own = memberships(request.user).filter(role=Role.ADMIN) if request.user.is_active else []
        request.administered = [membership.clinic for membership in own]
    return request.administered


class Site(admin.AdminSite):
    site_header = site_title = "PulmoScan administration"
    index_title = "Overview"

    def has_permission(self, request: Any) -> bool:
        user = request.user
        return user.is_verified() and (user.is_superuser or bool(administered(request)))

    def get_urls(self) -> list:
        """Without the shortcut to a row's own page. No model has one, and a wrong id is a 500."""
        return [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        """Every page is drawn inside the scope of the user's own clinics."""
        guarded: Callable = super().admin_view(view, cacheable)

        @wraps(guarded)
        def scoped(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            clinics = administered(request)
            with scope(clinic=clinics), timezone.override(clinics[0].zone if clinics else None):
                response = guarded(request, *args, **kwargs)
                return response.render() if hasattr(response, "render") else response

        return scoped

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one door, and it asks for the second factor."""
        if request.user.is_authenticated:
            raise PermissionDenied
        return redirect_to_login(reverse("admin:index"))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("password-change")


site = Site()
site.disable_action("delete_selected")


class CappedPaginator(Paginator):
    """Counting every row would be most of a long list's time. Filters reach the rest."""

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by()[:MOST_COUNTED].count()  # type: ignore[attr-defined]


class InIndexOrder(ChangeList):
    def _get_deterministic_ordering(self, ordering: Any) -> Any:
        """Django would add the id to break ties, and then no index gives the order."""
        return ordering


class Guarded(admin.ModelAdmin):
    """One rule decides who may see, add, change and delete. Subclasses narrow it."""

    fields: ClassVar[Any]
    list_display: Any
    paginator, list_per_page = CappedPaginator, 50
    show_full_result_count, show_facets = False, admin.ShowFacets.NEVER

    def is_open_to(self, request: Any) -> bool:
        raise NotImplementedError

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.is_open_to(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.is_open_to(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.is_open_to(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.is_open_to(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class OperatorAdmin(Guarded):
    def is_open_to(self, request: Any) -> bool:
        return request.user.is_superuser


class OwnClinicFilter(admin.SimpleListFilter):
    """Django's own filter for a foreign key would name every clinic on the server."""

    title = parameter_name = "clinic"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        return [(clinic.slug, clinic.name) for clinic in administered(request)]

    def queryset(self, request: Any, queryset: QuerySet) -> QuerySet:
        return queryset.filter(clinic__slug=self.value()) if self.value() else queryset


class ClinicRowsAdmin(Guarded):
    """For the admins of the clinics that own the rows. The operator has no other way in."""

    def is_open_to(self, request: Any) -> bool:
        return bool(administered(request))

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(clinic__in=administered(request))

    def get_list_filter(self, request: HttpRequest) -> list:
        return [*[OwnClinicFilter] * (len(administered(request)) > 1), *self.list_filter]


class OneClinicFilter(OwnClinicFilter):
    """Has no "All", since an index gives the order of one clinic's rows alone."""

    def value(self) -> str:
        known = [key for key, _name in self.lookup_choices]
        return str(super().value()) if super().value() in known else known[0]

    def choices(self, changelist: Any) -> Any:
        return list(super().choices(changelist))[1:]

    def queryset(self, request: Any, queryset: QuerySet) -> QuerySet:
        chosen = {clinic.slug: clinic for clinic in administered(request)}.get(self.value())
        return queryset.filter(clinic=chosen)


class LongListAdmin(ClinicRowsAdmin):
    """For a table that grows with every study. It needs an index on the clinic and its ordering."""

    sortable_by = ()
    list_select_related: ClassVar[Any] = ()

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return InIndexOrder

    def get_list_filter(self, request: HttpRequest) -> list:
        return [*[OneClinicFilter] * (len(administered(request)) > 1), *self.list_filter]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).prefetch_related("clinic")


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
