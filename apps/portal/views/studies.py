"""A clinic's studies, and each one's result and files."""

from uuid import UUID

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.models import AuditEntry
from apps.inference import films
from apps.inference.queue import has_ready_worker
from apps.inference.results import Result, results, studies_with_results
from apps.inference.wording import DISCLAIMER
from apps.reports import corrections
from apps.reports.models import ReportMark
from apps.reports.services import report_pdf
from apps.studies.downloads import file_response
from apps.studies.filing import rival_identity
from apps.studies.forms import PatientForm
from apps.studies.models import Film, Status, Study
from apps.studies.services import current_studies, studies_in_doubt

from .access import ClinicRequest, clinic_page, page_of
from .forms import submitted


@clinic_page
def study_list(request: ClinicRequest) -> HttpResponse:
    context = {
        "page": page_of(
            request, current_studies().select_related("patient").order_by("-received_at")
        ),
        "in_doubt": studies_in_doubt().count(),
        "has_worker": has_ready_worker(),
    }
    return render(request, "portal/studies.html", context)


@clinic_page
def doubt_list(request: ClinicRequest) -> HttpResponse:
    page = page_of(request, studies_in_doubt().prefetch_related("films"))
    return render(request, "portal/in_doubt.html", {"page": page})


@clinic_page
def study_page(request: ClinicRequest, pk: UUID) -> HttpResponse:
    """A post says whose it is."""
    study = get_object_or_404(studies_with_results(), pk=pk)
    form = PatientForm(request.POST or None, initial=PatientForm.showing(study.sent_identity))

    def identify() -> HttpResponse:
        corrections.identify(study=study, details=form.identity(), by=request.membership)
        return redirect("study", request.clinic.slug, pk)

    if filed := submitted(form, identify):
        return filed
    found = results(study)
    waiting = any(result.film.status == Status.QUEUED for result in found)
    subjects = [study.pk, *(result.film.pk for result in found)]
    context = {
        "study": study,
        "results": found,
        "waiting": waiting,
        "has_worker": not waiting or has_ready_worker(),
        "form": form,
        "rival": rival_identity(study),
        "marks": ReportMark.objects.filter(report__study=study),
        "changes": AuditEntry.objects.filter(subject__in=subjects).select_related("user"),
        "disclaimer": DISCLAIMER,
    }
    return render(request, "portal/study.html", context)


@clinic_page
@require_POST
def retry(request: ClinicRequest, pk: UUID) -> HttpResponse:
    films.retry(study=get_object_or_404(Study, pk=pk))
    return redirect("study", request.clinic.slug, pk)


@clinic_page
def report(request: ClinicRequest, pk: UUID) -> FileResponse:
    study = get_object_or_404(studies_with_results(), pk=pk)
    return file_response(report_pdf(study=study), attachment=True)


@clinic_page
def film_file(request: ClinicRequest, pk: UUID, kind: str) -> FileResponse:
    file = Result(get_object_or_404(Film, pk=pk)).file(kind)
    return file_response(file, attachment=kind == "original")
