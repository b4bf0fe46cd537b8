"""An upload's fields. The page and the API check them with this one form."""

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.accounts.fields import YesNoField
from apps.accounts.models import Membership
from apps.studies.forms import ExposureForm, PatientForm, ReferralForm
from apps.studies.models import Study

from .services import Receipt, receive_film


class FilmForm(forms.Form):
    file = forms.FileField(
        label=_("Chest film"),
        allow_empty_file=True,  # Intake refuses it, with the same words for every sender.
        help_text=_("One chest X-ray, as DICOM, JPEG or PNG."),
        error_messages={"required": _("Choose a film to send.")},
    )

    def clean_file(self) -> object:
        if len(self.files.getlist("file")) > 1:  # Or all but the last would be lost in silence.
            raise forms.ValidationError(_("Send one film at a time."), "several_files")
        return self.cleaned_data["file"]

    def add_to(self, study: Study, membership: Membership) -> Receipt:
        file = self.cleaned_data["file"]
        return receive_film(clinic=study.clinic, file=file, add_to=study, sent_by=membership.user)


class UploadForm(FilmForm, PatientForm, ExposureForm, ReferralForm):
    prior = YesNoField(help_text=_("From an archive: scored last, and kept off the worklist."))

    def send(self, membership: Membership) -> Receipt:
        return receive_film(
            clinic=membership.clinic,
            file=self.cleaned_data["file"],
            typed=self.identity(),
            taken_on=self.cleaned_data["taken_on"],
            age=self.cleaned_data["age"],
            referral=self.referral(),
            prior=self.cleaned_data["prior"],
            sent_by=membership.user,
        )
