"""A page that is one form, whose answer goes to one service."""

from collections.abc import Callable
from typing import Any, cast

from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.models import User
from apps.studies.trail import note_viewed


def submitted(form: BaseForm, act: Callable[[], HttpResponse]) -> HttpResponse | None:
    """What `act` gives, if the form is valid. A service's refusal becomes the form's error."""
    if not form.is_valid():
        return None
    try:
        return act()
    except ValidationError as error:
        by_field = error.error_dict if hasattr(error, "error_dict") else {"": error.error_list}
        for field, errors in by_field.items():
            form.add_error(field if field in form.fields else None, ValidationError(errors))
        return None


def form_page(
    request: HttpRequest, name: str, form: BaseForm, act: Callable[[], HttpResponse], **context: Any
) -> HttpResponse:
    if done := submitted(form, act):
        return done
    if shown := context.get("study") or context.get("patient"):
        note_viewed(shown, cast(User, request.user))
    return render(request, f"portal/{name}.html", {"form": form, **context})
