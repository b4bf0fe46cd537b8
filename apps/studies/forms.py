"""The details that come with a film, from a page or from the API."""

from datetime import date

from django import forms
from django.core.validators import MinValueValidator
from django.utils.translation import gettext_lazy as _

from .models import Sex
from .readers import Identity


class IsoDateField(forms.DateField):
    """No other spelling, since 01/02/2024 is one day to some senders and another to the rest."""

    input_formats = ["%Y-%m-%d"]
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    default_error_messages = {"invalid": _("Give the date as YYYY-MM-DD.")}
    default_validators = [MinValueValidator(date(1900, 1, 1), _("Check the year."))]


class SexField(forms.ChoiceField):
    def to_python(self, value: str | None) -> str:
        return (value or "").strip().upper()


class PatientForm(forms.Form):
    patient_number = forms.CharField(label=_("Record number"), max_length=64, required=False)
    patient_name = forms.CharField(label=_("Name"), max_length=200, required=False)
    birth_date = IsoDateField(label=_("Birth date"), required=False)
    sex = SexField(label=_("Sex"), choices=[("", _("Not given")), *Sex.choices], required=False)

    def identity(self) -> Identity:
        return Identity(*(self.cleaned_data[name] for name in PatientForm.base_fields))

    @staticmethod
    def showing(identity: Identity) -> dict[str, object]:
        """As a form's initial data."""
        return dict(zip(PatientForm.base_fields, vars(identity).values(), strict=True))


class ExposureForm(forms.Form):
    age = forms.FloatField(
        label=_("Estimated age"),
        min_value=0,
        max_value=130,
        required=False,
        help_text=_("In years, if the birth date is unknown."),
    )
    taken_on = IsoDateField(
        label=_("Date of the film"),
        required=False,
        help_text=_("If empty: the date in the file, or today."),
    )
