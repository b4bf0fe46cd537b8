"""A clinic's settings and audit trail, and exporting or erasing its data."""

from copy import copy
from uuid import UUID

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse, HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.accounts.archives import zip_response
from apps.accounts.forms import ClinicForm
from apps.exchange import erasure
from apps.reports.export import export_clinic
from apps.studies.forms import EraseForm
from apps.studies.models import Patient, Study
from apps.studies.services import in_doubt_under
from apps.studies.trail import TrailForm

from .access import ClinicRequest, admin_page, page_of
from .forms import form_page


@admin_page
def clinic_settings(request: ClinicRequest) -> HttpResponse:
    form = ClinicForm(request.POST or None, request.FILES or None, instance=copy(request.clinic))

    def save() -> HttpResponse:
        form.apply(request.membership)
        messages.success(request, _("The settings are saved."))
        return redirect("settings", request.clinic.slug)

    return form_page(request, "settings", form, save)


@admin_page
def audit_trail(request: ClinicRequest) -> HttpResponse:
    form = TrailForm(request.GET)
    page = page_of(request, form.entries())
    asked = form.cleaned_data.get("patient")
    patients = Patient.objects.in_bulk({asked, *(entry.patient for entry in page)} - {None})
    context = {
        "form": form,
        "page": page,
        "rows": [(entry, patients.get(entry.patient)) for entry in page],
        "patient": patients.get(asked),
    }
    return render(request, "portal/audit.html", context)


@admin_page
def export_trail(request: ClinicRequest) -> HttpResponseBase:
    form = TrailForm(request.GET)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
    return form.export(request.membership)


@admin_page
def export_all(request: ClinicRequest) -> HttpResponseBase:
    if request.method != "POST":
        return render(request, "portal/export.html")
    entries = export_clinic(clinic=request.clinic, by=request.user)
    return zip_response(f"{request.clinic.slug}.zip", entries)


@admin_page
def erase_patient(request: ClinicRequest, pk: UUID) -> HttpResponse:
    patient, form = get_object_or_404(Patient, pk=pk), EraseForm(request.POST or None)

    def erase() -> HttpResponse:
        erasure.erase_patient(patient=patient, by=request.membership, **form.cleaned_data)
        messages.success(request, _("The patient is erased."))
        return redirect("patients", request.clinic.slug)

    in_doubt = in_doubt_under(patient)
    return form_page(request, "erase_patient", form, erase, patient=patient, in_doubt=in_doubt)


@admin_page
def erase_study(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study, form = get_object_or_404(Study, pk=pk), Form(request.POST or None)

    def erase() -> HttpResponse:
        erasure.erase_study(study=study, by=request.membership)
        messages.success(request, _("The study is erased."))
        return redirect("worklist", request.clinic.slug)

    return form_page(request, "erase_study", form, erase, study=study)
