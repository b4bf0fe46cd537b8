"""The forms of the way in, and of managing people. Only pages have them."""

from typing import Any

from captcha.fields import CaptchaField, CaptchaTextInput
from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.forms.renderers import TemplatesSetting
from django.utils.translation import gettext_lazy as _

from apps.accounts.fields import TextArea, YesNoField
from apps.accounts.forms import time_zones
from apps.accounts.models import MachineKey, Role


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class EmailForm(forms.Form):
    email = forms.EmailField(
        label=_("Email"), max_length=254, widget=forms.EmailInput({"autocomplete": "username"})
    )


class NameForm(forms.Form):
    name = forms.CharField(label=_("Your name"), max_length=200)


class NewClinicForm(forms.Form):
    clinic_name = forms.CharField(label=_("Clinic's name"), max_length=200)
    time_zone = forms.ChoiceField(
        label=_("Time zone"), choices=time_zones, widget=forms.Select({"data-local-zone": True})
    )


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        validators=[validate_password],
        help_text=_("At least 8 characters, and not a common one."),
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    password_again = forms.CharField(
        label=_("Password again"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        again = data.pop("password_again", None)
        if again and data.get("password", again) != again:
            self.add_error("password_again", _("The two passwords differ."))
        return data


# A form has its last parent's fields first.
class SetupForm(NewPasswordForm, EmailForm, NameForm, NewClinicForm):
    pass


class NewcomerForm(NewPasswordForm, NameForm):
    pass


class Captcha(CaptchaTextInput):
    template_name = "forms/captcha.html"
    use_fieldset = False


class ApplicationForm(EmailForm, NameForm, NewClinicForm):
    about = forms.CharField(
        label=_("Where the clinic is, and your telephone number"),
        max_length=500,
        widget=TextArea(rows=2),
    )
    captcha = CaptchaField(
        label=_("Type the five letters"),
        widget=Captcha,
        error_messages={"invalid": _("Those weren't the letters. Try these.")},
    )


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": _("That email and password don't match an account."),
    }


class OwnPasswordForm(forms.Form):
    """For what someone at an unattended screen mustn't do. Wrong tries are throttled."""

    old_password = forms.CharField(
        label=_("Current password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: Any) -> None:
        super().__init__(request.POST or None)
        self.request = request

    def clean_old_password(self) -> None:
        password = self.cleaned_data["old_password"]
        if not authenticate(self.request, username=self.request.user.email, password=password):
            raise forms.ValidationError(_("That is not your password."))


class PasswordChangeForm(NewPasswordForm, OwnPasswordForm):
    pass


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Code"),
        max_length=20,
        widget=forms.TextInput(
            {"autocomplete": "one-time-code", "autocapitalize": "off", "autofocus": True}
        ),
    )


class RoleForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices)


class InvitationForm(RoleForm, EmailForm):
    by_email = YesNoField(label=_("Send the link by email"), initial=True)


class KeyForm(forms.Form):
    name = forms.CharField(label=_("Machine's name"), max_length=200)
    scope = forms.ChoiceField(label=_("It may"), choices=MachineKey.Scope.choices)
