"""Opens a page to the members of the clinic in its address."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from apps.accounts.models import Clinic, Membership, User
from apps.accounts.services import memberships, require_admin, working_in
from apps.studies.paging import Page


class ClinicRequest(HttpRequest):
    user: User
    membership: Membership
    clinic: Clinic


def clinic_page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """The view sees that clinic's rows alone. To anyone else the page doesn't exist."""

    @wraps(view)
    def guarded(request: ClinicRequest, clinic: str, **parameters: Any) -> HttpResponseBase:
        request.membership = get_object_or_404(memberships(request.user), clinic__slug=clinic)
        request.clinic = request.membership.clinic
        with working_in(request.clinic):
            return view(request, **parameters)

    return guarded


def admin_page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def guarded(request: ClinicRequest, **parameters: Any) -> HttpResponseBase:
        require_admin(request.membership)
        return view(request, **parameters)

    return clinic_page(guarded)


def page_of(request: HttpRequest, rows: Any) -> Page:
    return Page.of(rows, request.GET.get("page", ""))
