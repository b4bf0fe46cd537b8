"""Finding a patient, and their history."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.studies.models import Patient, Status
from apps.studies.services import history, search_patients

from .access import ROWS_ON_A_PAGE, ClinicRequest, clinic_page, page_of


@clinic_page
def patient_list(request: ClinicRequest) -> HttpResponse:
    """A search is posted, to keep names out of addresses and the browser's history."""
    search = request.POST.get("search", "")[:200]
    found = list(search_patients(search)[: ROWS_ON_A_PAGE + 1])
    context = {
        "search": search,
        "patients": found[:ROWS_ON_A_PAGE],
        "has_more": len(found) > ROWS_ON_A_PAGE,
    }
    return render(request, "portal/patients.html", context)


@clinic_page
def patient_page(request: ClinicRequest, pk: UUID) -> HttpResponse:
    patient = get_object_or_404(Patient, pk=pk)
    page = page_of(request, history(patient))
    waiting = any(study.status == Status.QUEUED for study in page)
    context = {"patient": patient, "page": page, "waiting": waiting}
    return render(request, "portal/patient.html", context)
