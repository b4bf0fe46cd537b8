"""What people say about a film, a study or a patient, on a page or through the API."""

import hashlib
from datetime import date

from django import forms
from django.core.validators import MinValueValidator
from django.utils.translation import gettext_lazy as _

from apps.accounts.fields import YesNoField

from .filing import known_patient
from .models import Patient, Sex, Study
from .patient_lists import MAX_BYTES, Plan, plan_import
from .readers import Identity
from .readers.dates import Order, OrderUnknown
from .readers.tables import TableError
from .referrals import Referral
from .worklist import Part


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


class RedateForm(ExposureForm):
    taken_on = IsoDateField(label=_("Date of the film"))

    @staticmethod
    def showing(study: Study) -> dict[str, object]:
        return {"taken_on": study.taken_on, "age": study.films.all()[0].stated_age}


class ReferralForm(forms.Form):
    indication = forms.CharField(
        label=_("Indication"),
        max_length=300,
        required=False,
        help_text=_("Why the film was taken, such as: cough and fever for five days."),
    )
    oxygen_saturation = forms.IntegerField(
        label=_("Oxygen saturation, %"), min_value=30, max_value=100, required=False
    )
    urgent = YesNoField(label=_("Urgent: read this first, whatever the model says"))

    def referral(self) -> Referral:
        return Referral(*(self.cleaned_data[name] for name in ReferralForm.base_fields))

    @staticmethod
    def noted_on(study: Study) -> dict[str, object]:
        values = study.indication, study.oxygen_saturation, study.is_urgent
        return dict(zip(ReferralForm.base_fields, values, strict=True))


class SearchForm(forms.Form):
    search = forms.CharField(label=_("Name, number or birth date"), max_length=200, required=False)

    def text(self) -> str:
        return self.cleaned_data["search"] if self.is_valid() else ""


class WorklistForm(forms.Form):
    part = forms.ChoiceField(choices=Part.choices, required=False)

    def chosen(self) -> Part:
        return Part((self.is_valid() and self.cleaned_data["part"]) or Part.ALL)


class ReasonForm(forms.Form):
    reason = forms.CharField(label=_("Reason"), max_length=200)


class EraseForm(forms.Form):
    number = forms.CharField(label=_("Type the record number to confirm"), max_length=64)


class MergeForm(forms.Form):
    kept = forms.CharField(label=_("Number of the record to keep"), max_length=64)

    def clean_kept(self) -> Patient:
        if patient := known_patient(self.cleaned_data["kept"]):
            return patient
        raise forms.ValidationError(_("No patient has this number."))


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

    def plan(self, today: date) -> Plan | None:
        """What importing it would do. None if the form has errors, which this may add to."""
        if not self.is_valid():
            return None
        data = self.cleaned_data["file"].read(MAX_BYTES + 1)
        try:
            plan = plan_import(data, self.cleaned_data["order"], today)
        except TableError as error:
            message = _("The list can't be read: %s.") % error
            self.add_error("file", forms.ValidationError(message, "unreadable"))
        except OrderUnknown as example:
            message = _("Is %s day-first or month-first? Choose one.") % example
            self.add_error("order", forms.ValidationError(message, "order_unknown"))
        else:
            self.fingerprint = f"{hashlib.sha256(data).hexdigest()} {plan.order}"
            return plan
        return None
