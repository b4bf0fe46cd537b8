"""Tells a monitor whether films are being analysed."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from apps.inference.queue import has_ready_worker
from apps.upkeep import condition


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        checks = {"database": True, "worker": has_ready_worker()}
    except Error:
        checks = {"database": False, "worker": False}
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    given = request.headers.get("Authorization", "")
    if not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(condition.metrics(), content_type="text/plain; version=0.0.4")
