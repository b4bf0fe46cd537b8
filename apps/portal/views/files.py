"""Films, pictures and PDFs."""

from uuid import UUID

from django.http import FileResponse

from apps.reports import downloads
from apps.reports.forms import LanguageForm

from .access import ClinicRequest, clinic_page


@clinic_page
def report(request: ClinicRequest, pk: UUID) -> FileResponse:
    return downloads.current_pdf(
        pk=pk, language=LanguageForm(request.GET).chosen(), by=request.user
    )


@clinic_page
def signed_pdf(request: ClinicRequest, pk: UUID) -> FileResponse:
    return downloads.signed_pdf(pk=pk, by=request.user)


@clinic_page
def film_file(request: ClinicRequest, pk: UUID, kind: str) -> FileResponse:
    return downloads.film_file(pk=pk, kind=kind, by=request.user)
