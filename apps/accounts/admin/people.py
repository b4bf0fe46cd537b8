"""Every account, for the operator, and a clinic's members, for its admin too."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest

from .. import members, passwords, twofactor
from ..keys import MACHINES
from ..models import Membership, Role, User
from ..services import admit, audit_account
from .base import ClinicRowsAdmin, OperatorAdmin, administered, site


class GrantForm(forms.ModelForm):
    """Whoever set an account's password gets all that the account is given."""

    is_theirs = forms.BooleanField(
        label="The account is theirs",
        help_text="Before giving it a clinic or the server, ask them if they sign in with it.",
        required=False,
    )

    def check_is_theirs(self, user: User) -> None:
        if user.may_be_claimed and not self.cleaned_data["is_theirs"]:
            doubt = "Its password was set from a clinic's link, so it may be someone else's."
            self.add_error("is_theirs", f"{doubt} Ask them first.")


class UserForm(GrantForm):
    def clean(self) -> None:
        user, data = self.instance, self.cleaned_data
        if data["is_superuser"] and not user.is_superuser:
            self.check_is_theirs(user)
        others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk)
        if not (data["is_superuser"] and data["is_active"]) and not others.exists():
            raise ValidationError("The server would have no operator.")
        if not data["is_active"]:
            for membership in user.memberships.all():
                members.check_not_last_admin(membership)


@admin.register(User, site=site)
class UserAdmin(OperatorAdmin):
    form = UserForm
    fields = [
        "email",
        "last_login",
        "name",
        "registration",
        "is_active",
        "is_superuser",
        "is_theirs",
    ]
    readonly_fields = ["email", "last_login"]
    list_display = ["email", "name", "clinics", "is_active", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]
    search_fields = ["email", "name"]
    ordering = ["email"]
    actions = ["make_reset_link", "reset_two_factor"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # People come by invitation, and choose their own passwords.

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        people = super().get_queryset(request).exclude(email__endswith=MACHINES, is_active=False)
        return people.prefetch_related("memberships__clinic")

    def clinics(self, user: User) -> str:
        return ", ".join(f"{each.clinic} ({each.role})" for each in user.memberships.all())

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        if changed := {n: form.cleaned_data[n] for n in form.changed_data if n != "is_theirs"}:
            obj.save(update_fields=changed)
            audit_account(by=request.user, action="account_changed", user=obj, now=changed)

    @admin.action(description="Make a link to reset the password")
    def make_reset_link(self, request: Any, chosen: QuerySet[User]) -> None:
        for user in chosen:
            link = request.build_absolute_uri(passwords.reset_path(user=user, by=request.user))
            self.message_user(request, f"Give {user.email} this link: {link}")

    @admin.action(description="Remove two-factor, for someone who has lost it")
    def reset_two_factor(self, request: Any, chosen: QuerySet[User]) -> None:
        for user in chosen:
            twofactor.reset(user=user, by=request.user)
            self.message_user(request, f"{user.email} will set up two-factor again.")


class MemberForm(GrantForm):
    def clean(self) -> None:
        super().clean()
        if user := self.cleaned_data.get("user"):
            self.check_is_theirs(user)

    def clean_role(self) -> str:
        if not self.instance._state.adding and self.cleaned_data["role"] != Role.ADMIN:
            members.check_not_last_admin(self.instance)
        return self.cleaned_data["role"]


@admin.register(Membership, site=site)
class MemberAdmin(ClinicRowsAdmin):
    form = MemberForm
    list_display = ["user", "user__email", "clinic", "role", "user__last_login"]
    list_filter = ["role"]
    list_select_related = ["user", "clinic"]
    search_fields = ["user__email", "user__name"]
    autocomplete_fields = ["clinic", "user"]
    ordering = ["clinic__name", "user__email"]

    def is_open_to(self, request: Any) -> bool:
        return request.user.is_superuser or bool(administered(request))

    def has_add_permission(self, request: Any) -> bool:
        return request.user.is_superuser  # An admin invites, and so can't list other accounts.

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.is_open_to(request)

    def get_queryset(self, request: Any) -> QuerySet[Membership]:
        if request.user.is_superuser:
            return Membership.objects.order_by(*self.ordering)
        return super().get_queryset(request)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["clinic", "user", "role", *([] if obj else ["is_theirs"])]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["clinic", "user"] if obj else []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        *found, protected = super().get_deleted_objects(objs, request)
        try:
            members.check_not_last_admin(objs[0])
        except ValidationError as refusal:
            protected = refusal.messages
        return *found, protected

    def save_model(self, request: Any, obj: Membership, form: Any, change: bool) -> None:
        if change:
            members.change_role(member=obj, role=obj.role, by=request.user)
        else:
            obj.pk = admit(clinic=obj.clinic, user=obj.user, role=obj.role, by=request.user).pk

    def delete_model(self, request: Any, obj: Membership) -> None:
        members.remove(member=obj, by=request.user)
