"""What django-axes needs: whose wrong password it was, and what to say after too many."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render


def address_tried(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    return str((credentials or {}).get("username") or "").strip().lower()[:254]


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    if request.path.startswith("/api/"):
        detail = "Too many wrong passwords. Try again in 15 minutes."
        return JsonResponse({"reason": "locked_out", "detail": detail}, status=429)
    return render(request, "portal/locked_out.html", status=429)
