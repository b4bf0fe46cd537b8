"""A person's own details, password, two-factor and logins."""

import time
from copy import copy
from typing import Any

from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.accounts import passwords, twofactor
from apps.accounts.forms import ProfileForm

from ..forms import OwnPasswordForm, PasswordChangeForm
from .entry import MAY_REPLACE
from .forms import form_page

SECONDS_TO_REPLACE = 10 * 60


def account(request: Any) -> HttpResponse:
    user = request.user
    form = ProfileForm(request.POST or None, instance=copy(user))

    def save() -> HttpResponse:
        form.apply()
        messages.success(request, _("Your details are saved."))
        return redirect("account")

    context = {
        "is_enrolled": twofactor.is_enrolled(user),
        "codes_left": twofactor.recovery_codes_left(user),
    }
    return form_page(request, "account", form, save, **context)


def change_password(request: Any) -> HttpResponse:
    form = PasswordChangeForm(request)

    def change() -> HttpResponse:
        passwords.set_password(user=request.user, password=form.cleaned_data["password"])
        update_session_auth_hash(request, request.user)
        messages.success(request, _("Your password is changed, and your other logins have ended."))
        return redirect("account")

    return form_page(request, "change_password", form, change)


def change_two_factor(request: Any) -> HttpResponse:
    form, user = OwnPasswordForm(request), request.user

    def change() -> HttpResponse:
        if "replace" in request.POST:
            request.session[MAY_REPLACE] = time.time() + SECONDS_TO_REPLACE
            return redirect("two-factor")
        if "off" in request.POST:
            twofactor.turn_off(user=user)
            update_session_auth_hash(request, user)
            return redirect("account")
        codes = twofactor.new_recovery_codes(user=user)
        return render(request, "portal/recovery_codes.html", {"codes": codes, "onward": "/"})

    is_compulsory = twofactor.is_compulsory(user)
    return form_page(request, "change_two_factor", form, change, is_compulsory=is_compulsory)


@require_POST
def sign_out_everywhere(request: Any) -> HttpResponse:
    passwords.sign_out_everywhere(user=request.user)
    logout(request)
    return redirect("sign-in")
