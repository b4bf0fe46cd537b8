"""Films, pictures and PDFs."""

from uuid import UUID

from django.http import FileResponse
from django.shortcuts import get_object_or_404

from apps.inference.results import Result
from apps.reports.current import studies_with_reports
from apps.reports.forms import LanguageForm
from apps.reports.services import report_pdf, signing_by_id
from apps.studies.downloads import file_response
from apps.studies.models import Film

from .access import ClinicRequest, clinic_page


@clinic_page
def report(request: ClinicRequest, pk: UUID) -> FileResponse:
    study = get_object_or_404(studies_with_reports(), pk=pk)
    pdf = report_pdf(study=study, language=LanguageForm(request.GET).chosen())
    return file_response(pdf, attachment=True)


@clinic_page
def signed_pdf(request: ClinicRequest, pk: UUID) -> FileResponse:
    return file_response(signing_by_id(pk).pdf, attachment=True)


@clinic_page
def film_file(request: ClinicRequest, pk: UUID, kind: str) -> FileResponse:
    file = Result(get_object_or_404(Film, pk=pk)).file(kind)
    return file_response(file, attachment=kind == "original")
