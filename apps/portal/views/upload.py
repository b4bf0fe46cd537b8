"""Sending a film."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.inference.forms import UploadForm
from apps.studies.models import Patient
from apps.studies.readers import MAX_BYTES

from ..forms import show_error
from .access import ClinicRequest, clinic_page


@clinic_page
def upload(request: ClinicRequest, pk: UUID | None = None) -> HttpResponse:
    """From a patient's page, their details are filled in."""
    initial = UploadForm.showing(get_object_or_404(Patient, pk=pk).identity) if pk else {}
    form = UploadForm(request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        try:
            receipt = form.send(request.membership)
        except ValidationError as error:
            show_error(form, error)
        else:
            if receipt.is_repeat:
                messages.info(request, _("This film had already been sent. Here is its study."))
            return redirect("study", request.clinic.slug, receipt.study.pk)
    return render(request, "portal/upload.html", {"form": form, "max_bytes": MAX_BYTES})
