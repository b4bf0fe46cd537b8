"""Signing in, with a password and then a code, and a forgotten password."""

import base64
import time
from typing import Any

import django_otp
import segno
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from apps.accounts import passwords, twofactor
from apps.accounts.middleware import before_second_factor
from apps.accounts.models import User
from apps.accounts.services import audit_account

from ..forms import CodeForm, EmailForm, NewPasswordForm, SignInForm
from .forms import form_page

MAY_REPLACE = "may_replace_authenticator"  # In the session: until when their password counts


class SignIn(LoginView):
    template_name = "portal/sign_in.html"
    form_class = SignInForm
    redirect_authenticated_user = True

    def form_valid(self, form: Any) -> HttpResponse:
        begin_login(self.request, form.get_user())
        return redirect(self.get_success_url())


def begin_login(request: HttpRequest, user: User) -> None:
    """It is whole, and audited, only once they have given any code that they owe."""
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    if not twofactor.is_required(user):
        _audit_sign_in(request, user)


@before_second_factor
def two_factor(request: Any) -> HttpResponse:
    if not twofactor.is_enrolled(request.user) or request.session.get(MAY_REPLACE, 0) > time.time():
        return _enrol(request)
    if request.user.is_verified():
        return redirect("home")
    form = CodeForm(request.POST or None)
    if form.is_valid():
        if device := twofactor.check_code(user=request.user, code=form.cleaned_data["code"]):
            request.session.cycle_key()
            django_otp.login(request, device)
            _audit_sign_in(request, request.user, factor=device._meta.verbose_name)
            return redirect(_onward(request))
        form.add_error("code", _("That code is wrong or already used. Wait for the next one."))
    return render(request, "portal/two_factor.html", {"form": form})


def _enrol(request: Any) -> HttpResponse:
    device = twofactor.new_device(user=request.user, started=request.session.get("enrolling"))
    request.session["enrolling"] = device.pk
    form = CodeForm(request.POST or None)
    signing_in = not request.user.is_verified() and twofactor.is_compulsory(request.user)
    if form.is_valid():
        if codes := twofactor.enrol(device=device, code=form.cleaned_data["code"]):
            request.session.pop(MAY_REPLACE, None)
            request.user.refresh_from_db()
            update_session_auth_hash(request, request.user)
            django_otp.login(request, device)
            if signing_in:
                _audit_sign_in(request, request.user)
            context = {"codes": codes, "onward": _onward(request)}
            return render(request, "portal/recovery_codes.html", context)
        form.add_error("code", _("That code is wrong or already used. Wait for the next one."))
    qr_code = segno.make(device.config_url).svg_data_uri(scale=4, light="white")
    key = base64.b32encode(device.bin_key).decode()
    return render(request, "portal/two_factor.html", {"form": form, "qr_code": qr_code, "key": key})


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST or None)

    def send() -> HttpResponse:
        passwords.email_reset_link(email=form.cleaned_data["email"])
        messages.info(request, _("If that address has an account, a link is on its way to it."))
        return redirect("sign-in")

    return form_page(request, "forgot_password", form, send, sends_email=settings.SENDS_EMAIL)


class ResetPassword(PasswordResetConfirmView):
    """It signs no one in, so the code is still asked for."""

    template_name = "portal/reset_password.html"
    token_generator = passwords.tokens

    def get_form(self, form_class: Any = None) -> Any:
        return NewPasswordForm(self.request.POST or None)

    def form_valid(self, form: Any) -> HttpResponse:
        passwords.set_password(user=self.user, password=form.cleaned_data["password"])  # type: ignore
        messages.success(self.request, _("Your password is changed. Sign in with it."))
        return redirect("sign-in")


def _onward(request: HttpRequest) -> str:
    onward = request.GET.get("next", "")
    is_ours = onward.startswith("/") and url_has_allowed_host_and_scheme(onward, None)
    return onward if is_ours else "/"


def _audit_sign_in(request: HttpRequest, user: User, **details: object) -> None:
    address = request.META.get("REMOTE_ADDR")
    audit_account(by=user, action="signed_in", user=user, address=address, **details)
