"""A clinic's members, invitations and machines' keys."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts import joining, keys, members
from apps.accounts.models import Invitation, MachineKey

from ..forms import InvitationForm, KeyForm, RoleForm
from .access import ClinicRequest, admin_page
from .forms import form_page


@admin_page
def people(request: ClinicRequest) -> HttpResponse:
    form = InvitationForm(request.POST or None)

    def invite() -> HttpResponse:
        given = form.cleaned_data
        invited = joining.invite(email=given["email"], role=given["role"], by=request.membership)
        if given["by_email"] and invited.email():
            messages.success(request, _("The invitation went to %s.") % given["email"])
            return redirect("people", request.clinic.slug)
        note = _("Give this link to %s alone. It works once, within seven days.") % given["email"]
        link = request.build_absolute_uri(reverse("join", args=[invited.secret]))
        return _show_once(request, link, note, "people")

    enrolled = Exists(TOTPDevice.objects.filter(user=OuterRef("user"), confirmed=True))
    everyone = request.clinic.memberships.select_related("user").annotate(is_enrolled=enrolled)
    context: dict[str, Any] = {
        "members": everyone.order_by("user__email"),
        "invitations": joining.open_invitations(),
        "sends_email": settings.SENDS_EMAIL,
    }
    return form_page(request, "people", form, invite, **context)


@admin_page
def member_page(request: ClinicRequest, pk: UUID) -> HttpResponse:
    member, by = get_object_or_404(request.clinic.memberships, pk=pk), request.membership
    form = RoleForm(request.POST or None, initial={"role": member.role})

    def act() -> HttpResponse:
        match request.POST.get("act"):
            case "reset-password":
                link = request.build_absolute_uri(members.reset_link(member=member, by=by))
                note = _("Give this link to %s alone. It works once, within a day.")
                return _show_once(request, link, note % member.user.email, "people")
            case "reset-two-factor":
                members.reset_two_factor(member=member, by=by)
                messages.success(request, _("%s will set up two-factor again.") % member.user)
            case "remove":
                members.remove(member=member, by=by.user)
            case "role":
                members.change_role(member=member, role=form.cleaned_data["role"], by=by.user)
            case _unknown:
                raise ValidationError(_("Choose what to do."))
        return redirect("home") if member.user == by.user else redirect("people", by.clinic.slug)

    return form_page(request, "member", form, act, member=member)


@admin_page
@require_POST
def revoke_invitation(request: ClinicRequest, pk: UUID) -> HttpResponse:
    joining.revoke(invitation=get_object_or_404(Invitation, pk=pk), by=request.membership)
    return redirect("people", request.clinic.slug)


@admin_page
def machine_keys(request: ClinicRequest) -> HttpResponse:
    form = KeyForm(request.POST or None)

    def make() -> HttpResponse:
        secret = keys.make(by=request.membership, **form.cleaned_data)
        note = _("The machine sends this key in the header Authorization, after the word Bearer.")
        return _show_once(request, secret, note, "keys")

    made = MachineKey.objects.select_related("user").order_by("created_at")
    return form_page(request, "keys", form, make, keys=made)


@admin_page
@require_POST
def revoke_key(request: ClinicRequest, pk: UUID) -> HttpResponse:
    keys.revoke(key=get_object_or_404(MachineKey, pk=pk), by=request.membership)
    return redirect("keys", request.clinic.slug)


def _show_once(request: ClinicRequest, secret: str, note: str, back: str) -> HttpResponse:
    return render(request, "portal/secret.html", {"secret": secret, "note": note, "back": back})
