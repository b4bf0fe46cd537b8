"""What a clinician signs, on a page or through the API."""

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from apps.accounts.fields import TextArea, YesNoField
from apps.accounts.models import Membership
from apps.studies.models import Finding, Study

from . import signing


class SeenForm(forms.Form):
    revision = forms.CharField(
        widget=forms.HiddenInput, help_text="The study's `revision` when you read it."
    )


class LanguageForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Language of the report"), choices=settings.REPORT_LANGUAGES, required=False
    )

    def chosen(self) -> str:
        return self.cleaned_data["language"] if self.is_valid() else ""


class SignForm(SeenForm, LanguageForm):
    finding = forms.ChoiceField(
        label=_("Your finding"),
        choices=Finding.choices,
        widget=forms.RadioSelect,
        error_messages={"required": _("Choose your own finding.")},
    )
    urgent_finding = forms.CharField(
        label=_("Other urgent finding"),
        max_length=200,
        required=False,
        help_text=_("Such as a pneumothorax. Leave it empty if there is none."),
    )
    impression = forms.CharField(
        label=_("Impression"), max_length=1500, required=False, widget=TextArea(rows=3)
    )
    follow_up = forms.CharField(
        label=_("Follow-up"), max_length=500, required=False, widget=TextArea(rows=2)
    )

    def apply(self, study: Study, by: Membership) -> None:
        given = dict(self.cleaned_data)
        revision, language = given.pop("revision"), given.pop("language")
        reading = signing.Reading(**given)
        signing.sign(study=study, reading=reading, revision=revision, language=language, by=by)


class AddendumForm(SeenForm):
    text = forms.CharField(label=_("Addendum"), max_length=2500, widget=TextArea(rows=3))
    finding = forms.ChoiceField(
        label=_("Corrected finding"),
        choices=[("", _("No change")), *Finding.choices],
        required=False,
    )
    is_urgent = YesNoField(label=_("The patient must be contacted about this"))

    def apply(self, study: Study, by: Membership) -> None:
        signing.amend(study=study, by=by, **self.cleaned_data)


class ContactForm(SeenForm):
    note = forms.CharField(
        label=_("Note"), max_length=300, required=False, help_text=_("Who was told what, and how.")
    )

    def apply(self, study: Study, by: Membership) -> None:
        signing.record_contact(study=study, by=by, **self.cleaned_data)
