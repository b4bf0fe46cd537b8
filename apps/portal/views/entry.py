"""The way in: first set-up, and the second factor."""

import base64
from typing import Any

import django_otp
import segno
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from apps.accounts import services, twofactor
from apps.accounts.middleware import before_second_factor

from ..forms import CodeForm, SetupForm
from .forms import form_page


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not services.opens_setup(token):
        return render(request, "portal/setup_closed.html", status=404)
    form = SetupForm(request.POST or None)

    def set_up() -> HttpResponse:
        login(request, services.set_up(**form.cleaned_data))
        return redirect("home")

    return form_page(request, "setup", form, set_up)


@before_second_factor
def two_factor(request: Any) -> HttpResponse:
    if request.user.is_verified():
        return redirect("home")
    device = twofactor.device_for(request.user)
    form = CodeForm(request.POST or None)
    if form.is_valid():
        code = form.cleaned_data["code"]
        if used := twofactor.check_code(
            user=request.user, code=code, enrolling=not device.confirmed
        ):
            request.session.cycle_key()
            django_otp.login(request, used)
            onward = request.GET.get("next", "")
            is_ours = onward.startswith("/") and url_has_allowed_host_and_scheme(onward, None)
            return redirect(onward if is_ours else "home")
        form.add_error("code", _("That code is wrong or already used. Wait for the next one."))
    context: dict[str, Any] = {"form": form}
    if not device.confirmed:
        context["qr_code"] = segno.make(device.config_url).svg_data_uri(scale=4, light="white")
        context["key"] = base64.b32encode(device.bin_key).decode()
    return render(request, "portal/two_factor.html", context)
