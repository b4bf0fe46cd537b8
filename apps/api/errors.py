"""Gives every error one shape: a code, a sentence, and the fields at fault."""

from typing import Any

from django.core.exceptions import ValidationError as BrokenRule
from rest_framework import serializers, status
from rest_framework.exceptions import ValidationError
from rest_framework.fields import get_error_detail
from rest_framework.response import Response
from rest_framework.views import exception_handler

from apps.reports.signing import CONFLICTS
from apps.studies.readers import FileFault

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
