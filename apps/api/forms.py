"""Checks a request with the form that the page uses, so that each rule is written once."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request

Form = TypeVar("Form", bound=forms.BaseForm)
# Subclasses come before their parents.
KINDS: dict[type[forms.Field], type[serializers.Field]] = {
    forms.BooleanField: serializers.BooleanField,
    forms.FloatField: serializers.FloatField,
    forms.IntegerField: serializers.IntegerField,
    forms.DateField: serializers.DateField,
    forms.FileField: serializers.FileField,
    forms.ChoiceField: serializers.ChoiceField,
    forms.Field: serializers.CharField,
}


def bound(kind: type[Form], request: Request, kept: Mapping | None = None, **options: Any) -> Form:
    """A field that the request leaves out has its value from `kept`."""
    if not isinstance(request.data, Mapping):
        raise ValidationError("Send an object, with a value for each field.", "invalid")
    data = {name: _as_typed(name, value) for name, value in (kept or {}).items()} | {
        name: _as_typed(name, request.data[name])
        for name in request.data
        if name not in request.FILES
    }
    return kind(data, request.FILES, **options)


def valid(kind: type[Form], request: Request, kept: Mapping | None = None, **options: Any) -> Form:
    return checked(bound(kind, request, kept, **options))


def checked(form: Form) -> Form:
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return form


@cache
def described(kind: Any) -> Any:
    """The form as a serializer, for the OpenAPI description alone."""
    fields = {name: _described(field) for name, field in kind.base_fields.items()}
    return type(f"{kind.__name__}Serializer", (serializers.Serializer,), fields) if fields else None


def _as_typed(name: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise ValidationError({name: ValidationError("Give one value.", "invalid")})
    text = "" if value is None else str(value)
    if not text.isascii() and any("\ud800" <= letter <= "\udfff" for letter in text):
        raise ValidationError({name: ValidationError("This is not valid Unicode.", "invalid")})
    return text


def _described(field: forms.Field) -> serializers.Field:
    kind = next(theirs for ours, theirs in KINDS.items() if isinstance(field, ours))
    options: dict[str, Any] = {"required": field.required, "help_text": field.help_text or None}
    for limit in ("max_length", "min_value", "max_value"):
        if getattr(field, limit, None) is not None:
            options[limit] = getattr(field, limit)
    if isinstance(field, forms.ChoiceField):
        options["choices"] = [choice for choice in field.choices if choice[0]]  # type: ignore
    return kind(**options)
