"""Finding and registering patients, and each one's history."""

from itertools import pairwise
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from apps.inference import patients
from apps.inference.results import results, with_results
from apps.studies import patient_lists
from apps.studies.forms import PatientForm, PatientListForm, SearchForm
from apps.studies.models import Patient, Status
from apps.studies.search import nearest_patients
from apps.studies.services import history
from apps.studies.trail import note_viewed

from .. import charts
from .access import ClinicRequest, clinic_page, page_of
from .forms import form_page

ROWS_IN_A_PREVIEW = 200


@clinic_page
def patient_list(request: ClinicRequest) -> HttpResponse:
    """A search is posted, to keep names out of addresses and the browser's history."""
    search = SearchForm(request.POST).text()
    page = page_of(request, nearest_patients(search, request.clinic.today()))
    context = {"search": search, "patients": page}
    return render(request, "portal/patients.html", context)


@clinic_page
def patient_page(request: ClinicRequest, pk: UUID) -> HttpResponse:
    patient = get_object_or_404(Patient, pk=pk)
    if patient.merged_into_id:
        return redirect("patient", request.clinic.slug, patient.merged_into_id)
    note_viewed(patient, request.user)
    page = page_of(request, with_results(history(patient)).prefetch_related("reports__addenda"))
    points = charts.trend(page)
    context = {
        "patient": patient,
        "page": page,
        "timeline": [(study, results(study)[0]) for study in page],
        "points": points,
        "lines": list(pairwise(points)),
        "waiting": any(study.status == Status.QUEUED for study in page),
    }
    return render(request, "portal/patient.html", context)


@clinic_page
def register_patient(request: ClinicRequest) -> HttpResponse:
    form = PatientForm(request.POST or None)

    def register() -> HttpResponse:
        patient = patients.register(clinic=request.clinic, details=form.identity(), by=request.user)
        return redirect("patient", request.clinic.slug, patient.pk)

    return form_page(request, "register_patient", form, register)


@clinic_page
def import_patients(request: ClinicRequest) -> HttpResponse:
    """The file is posted for each preview and again to import it, so the server keeps no copy."""
    form = PatientListForm(request.POST or None, request.FILES or None)
    context: dict[str, Any] = {"form": form, "max_bytes": patient_lists.MAX_BYTES}
    if plan := form.plan(request.clinic.today()):
        if request.POST.get("confirmed") == form.fingerprint:
            count = patients.import_patients(clinic=request.clinic, plan=plan, by=request.user)
            messages.info(request, _("Patients added or filled in: %d.") % count)
            return HttpResponseClientRedirect(reverse("patients", args=[request.clinic.slug]))
        problems_first = sorted(plan.lines, key=lambda line: not line.problem)
        context |= {"plan": plan, "lines": problems_first[:ROWS_IN_A_PREVIEW]}
    return render(request, "portal/import_patients.html", context)
