"""Keeps every page behind both factors, unless its view says otherwise, and ends idle logins."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth import SESSION_KEY, logout
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from . import twofactor

View = TypeVar("View", bound=Callable[..., Any])
ACTIVITY_NOTED_EVERY = 30  # Seconds


def before_second_factor(view: View) -> View:
    """Marks a view for someone who has given their password, but not yet their code."""
    view.second_factor_required = False  # type: ignore[attr-defined]
    return view


class SignInRequired(MiddlewareMixin):
    def process_view(self, request: Any, view: Callable, *_: Any) -> HttpResponse | None:
        """`login_not_required` opens a view to all. DRF sets it, and checks tokens itself."""
        if not getattr(view, "login_required", True):
            return None
        if not request.user.is_authenticated:
            return _send_to("sign-in", request)
        asks_for_code = getattr(view, "second_factor_required", True)
        if asks_for_code and not request.user.is_verified() and twofactor.is_required(request.user):
            return _send_to("two-factor", request)
        return None


def _send_to(page: str, request: Any) -> HttpResponse:
    if request.htmx:  # Or the sign-in page would be swapped into a corner of this one.
        return HttpResponseClientRefresh()
    return redirect_to_login(request.get_full_path(), page)


def end_idle_login(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable:
    """A live update, or a picture that one brings, is no sign that anyone is there."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if SESSION_KEY in request.session:
            now, headers = time.time(), request.headers
            idle = now - request.session.setdefault("active_at", now)
            by_itself = "X-Live" in headers or headers.get("Accept", "").startswith("image/")
            if idle > settings.IDLE_SECONDS:
                logout(request)
            elif idle > ACTIVITY_NOTED_EVERY and not by_itself:
                request.session["active_at"] = now
        return get_response(request)

    return middleware


def no_store(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable:
    """Nothing about a patient stays in the cache of a shared computer."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware
