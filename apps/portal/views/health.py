"""Tells a monitor whether films are being analysed."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from apps.inference.queue import has_ready_worker


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        checks = {"database": True, "worker": has_ready_worker()}
    except Error:
        checks = {"database": False, "worker": False}
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)
