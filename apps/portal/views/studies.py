"""A clinic's studies, and each one's result and files."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.inference import services
from apps.inference.queue import has_ready_worker
from apps.inference.results import Result, results, studies_with_results
from apps.inference.wording import DISCLAIMER
from apps.reports.services import report_pdf
from apps.studies.downloads import file_response
from apps.studies.filing import rival_identity
from apps.studies.forms import PatientForm
from apps.studies.models import Film, Status, Study

from ..forms import show_error
from .access import ClinicRequest, clinic_page, page_of


@clinic_page
def study_list(request: ClinicRequest) -> HttpResponse:
    page = page_of(request, Study.objects.select_related("patient").order_by("-received_at"))
    context = {"page": page, "has_worker": has_ready_worker()}
    return render(request, "portal/studies.html", context)


@clinic_page
def study_page(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study = get_object_or_404(studies_with_results(), pk=pk)
    return _show(request, study, PatientForm(initial=PatientForm.showing(study.sent_identity)))


@clinic_page
@require_POST
def identify(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study = get_object_or_404(studies_with_results(), pk=pk)
    form = PatientForm(request.POST)
    if form.is_valid():
        try:
            services.identify(study=study, details=form.identity(), by=request.user)
            return redirect("study", request.clinic.slug, pk)
        except ValidationError as error:
            show_error(form, error)
    return _show(request, study, form)


@clinic_page
@require_POST
def retry(request: ClinicRequest, pk: UUID) -> HttpResponse:
    services.retry(study=get_object_or_404(Study, pk=pk))
    return redirect("study", request.clinic.slug, pk)


@clinic_page
def report(request: ClinicRequest, pk: UUID) -> FileResponse:
    study = get_object_or_404(studies_with_results(), pk=pk)
    return file_response(report_pdf(study=study), attachment=True)


@clinic_page
def film_file(request: ClinicRequest, pk: UUID, kind: str) -> FileResponse:
    file = Result(get_object_or_404(Film, pk=pk)).file(kind)
    return file_response(file, attachment=kind == "original")


def _show(request: ClinicRequest, study: Study, form: PatientForm) -> HttpResponse:
    found = results(study)
    waiting = any(result.film.status == Status.QUEUED for result in found)
    context = {
        "study": study,
        "results": found,
        "waiting": waiting,
        "has_worker": not waiting or has_ready_worker(),
        "form": form,
        "rival": rival_identity(study),
        "disclaimer": DISCLAIMER,
    }
    return render(request, "portal/study.html", context)
