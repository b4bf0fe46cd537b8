"""Gives every error one shape: a code, a sentence, and the fields at fault."""

import logging
from typing import Any

from django.core.exceptions import ValidationError as BrokenRule
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from rest_framework import serializers, status
from rest_framework.exceptions import ValidationError
from rest_framework.fields import get_error_detail
from rest_framework.response import Response
from rest_framework.views import exception_handler

from apps.exchange.fhir import resources as fhir
from apps.inference.outages import is_outage
from apps.reports.signing import CONFLICTS
from apps.studies.readers import FileFault

logger = logging.getLogger(__name__)
STATUSES = {
    FileFault.TOO_LARGE: status.HTTP_413_REQUEST_ENTITY_TOO_LARGE,
    **dict.fromkeys(CONFLICTS, status.HTTP_409_CONFLICT),
}


class ErrorSerializer(serializers.Serializer):
    reason = serializers.CharField(help_text="A stable code, such as too_small.")
    detail = serializers.CharField()
    invalid = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        required=False,
        help_text="Messages by field.",
    )


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, BrokenRule):
        error = ValidationError(get_error_detail(error))
    elif is_outage(error):
        logger.error("The database or the storage is out: %r", error)
        detail = "The server can't store or read just now. Send it again: a repeat is stored once."
        answer = {"reason": "unavailable", "detail": detail}
        return Response(answer, status.HTTP_503_SERVICE_UNAVAILABLE, headers={"Retry-After": "5"})
    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        invalid = serializers.as_serializer_error(error)
        field, (first, *_) = next(iter(invalid.items()))
        detail = first if field in ("file", "non_field_errors") else f"{field}: {first}"
        response.data = {"reason": first.code, "detail": detail, "invalid": invalid}
        response.status_code = STATUSES.get(str(first.code), response.status_code)
    else:
        detail = response.data["detail"]
        response.data = {"reason": response.data.get("code", detail.code), "detail": detail}
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed, or too large."
    return _outside_views(request, 400, "bad_request", detail) or defaults.bad_request(
        request, exception
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "There is no such endpoint."
    return _outside_views(request, 404, "not_found", detail) or defaults.page_not_found(
        request, exception
    )


def server_error(request: HttpRequest) -> HttpResponse:
    detail = "The server had a fault. It is safe to send a film again."
    return _outside_views(request, 500, "server_error", detail) or defaults.server_error(request)


def _outside_views(
    request: HttpRequest, code: int, reason: str, detail: str
) -> HttpResponse | None:
    if request.path.startswith("/fhir/"):
        return JsonResponse(fhir.outcome(code, detail), status=code, content_type=fhir.MEDIA_TYPE)
    is_api = request.path.startswith(("/api/", "/dicomweb/"))
    return JsonResponse({"reason": reason, "detail": detail}, status=code) if is_api else None
