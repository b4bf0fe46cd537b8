"""First set-up, asking for a clinic, and accepting an invitation."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts import joining, services, twofactor

from ..forms import ApplicationForm, NewcomerForm, SetupForm
from .entry import begin_login
from .forms import form_page


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not services.opens_setup(token):
        return render(request, "portal/setup_closed.html", status=404)
    form = SetupForm(request.POST or None)

    def set_up() -> HttpResponse:
        begin_login(request, services.set_up(**form.cleaned_data))
        return redirect("home")

    return form_page(request, "setup", form, set_up)


@login_not_required
def register(request: HttpRequest) -> HttpResponse:
    form = ApplicationForm(request.POST or None)

    def apply() -> HttpResponse:
        del form.cleaned_data["captcha"]
        joining.apply_for_clinic(**form.cleaned_data)
        return render(request, "portal/registered.html")

    return form_page(request, "register", form, apply)


@login_not_required
def join(request: Any, secret: str) -> HttpResponse:
    """The page is the same whether or not the invited address has an account."""
    invitation, user = joining.invitation_for(secret), request.user
    if invitation is None:
        return render(request, "portal/invitation_closed.html", status=404)
    if user.is_authenticated and not user.is_verified() and twofactor.is_required(user):
        return redirect_to_login(request.path, "two-factor")
    form = (Form if user.is_authenticated else NewcomerForm)(request.POST or None)

    def accept() -> HttpResponse:
        if user.is_authenticated:
            joining.accept(invitation=invitation, user=user)
        else:
            newcomer = joining.accept_as_newcomer(invitation=invitation, **form.cleaned_data)
            begin_login(request, newcomer)
        return redirect("worklist", invitation.clinic.slug)

    return form_page(request, "join", form, accept, invitation=invitation)
