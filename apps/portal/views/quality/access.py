"""What the quality pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.forms import BaseForm
from django.http import HttpResponseBase

from apps.accounts.services import require_clinician

from ..access import ClinicRequest, clinic_page

Form = TypeVar("Form", bound=BaseForm)


def quality_page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def guarded(request: ClinicRequest, **parameters: Any) -> HttpResponseBase:
        require_clinician(request.membership)
        return view(request, **parameters)

    return clinic_page(guarded)


def linked(form: Form) -> Form:
    """For a form that only our own links and buttons fill in."""
    if not form.is_valid():
        raise BadRequest
    return form


def tell(request: ClinicRequest, act: Callable[[], object], done: str) -> None:
    """Has the next page say that it is done, or why not."""
    try:
        act()
    except ValidationError as error:
        messages.warning(request, " ".join(error.messages))
    else:
        messages.success(request, done)
