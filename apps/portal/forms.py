"""The forms that only pages have."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.forms.renderers import TemplatesSetting
from django.utils.translation import gettext_lazy as _

from apps.studies.filing import known_patient
from apps.studies.models import Patient
from apps.studies.readers.dates import Order


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


def time_zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name)
    return [(name, name.replace("_", " ")) for name in ["UTC", *names]]


class SetupForm(forms.Form):
    clinic_name = forms.CharField(label=_("Clinic's name"), max_length=200)
    time_zone = forms.ChoiceField(
        label=_("Time zone"), choices=time_zones, widget=forms.Select({"data-local-zone": True})
    )
    name = forms.CharField(label=_("Your name"), max_length=200)
    email = forms.EmailField(
        label=_("Email"), widget=forms.EmailInput({"autocomplete": "username"})
    )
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


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": _("That email and password don't match an account."),
    }


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Six-digit code"),
        max_length=12,
        widget=forms.TextInput(
            {"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True}
        ),
    )


class ReasonForm(forms.Form):
    reason = forms.CharField(label=_("Reason"), max_length=200)


class MergeForm(forms.Form):
    kept = forms.CharField(label=_("Number of the record to keep"), max_length=64)

    def clean_kept(self) -> Patient:
        if patient := known_patient(self.cleaned_data["kept"]):
            return patient
        raise ValidationError(_("No patient has this number."))


class PatientListForm(forms.Form):
    file = forms.FileField(
        label=_("List of patients"),
        help_text=_(
            "CSV or XLSX, with a column named Record number. Name (or First name and Last name), "
            "Birth date and Sex are optional."
        ),
    )
    order = forms.TypedChoiceField(
        label=_("How its dates are written"),
        required=False,
        coerce=Order,
        empty_value=None,
        choices=[
            ("", _("Ask me if it isn't clear")),
            (Order.DAY_FIRST.value, _("Day first: 31/12/1980")),
            (Order.MONTH_FIRST.value, _("Month first: 12/31/1980")),
        ],
    )
