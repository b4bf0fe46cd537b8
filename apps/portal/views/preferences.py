"""A clinic's settings, and a person's own."""

from copy import copy
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from apps.accounts.forms import ClinicForm, ProfileForm
from apps.accounts.services import require_admin

from .access import ClinicRequest, clinic_page
from .forms import form_page


@clinic_page
def clinic_settings(request: ClinicRequest) -> HttpResponse:
    require_admin(request.membership)
    form = ClinicForm(request.POST or None, request.FILES or None, instance=copy(request.clinic))

    def save() -> HttpResponse:
        form.apply(request.membership)
        messages.success(request, _("The settings are saved."))
        return redirect("settings", request.clinic.slug)

    return form_page(request, "settings", form, save)


def account(request: Any) -> HttpResponse:
    form = ProfileForm(request.POST or None, instance=request.user)

    def save() -> HttpResponse:
        form.apply()
        messages.success(request, _("Your details are saved."))
        return redirect("account")

    return form_page(request, "account", form, save)
