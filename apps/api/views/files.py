"""Films, pictures, PDFs and the CSV export."""

from uuid import UUID

from django.http import FileResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request

from apps.inference.results import FILM_FILES
from apps.reports import downloads
from apps.reports.forms import LanguageForm
from apps.studies import tables
from apps.studies.filters import StudyFilter
from apps.studies.services import newest_studies

from ..forms import checked, described
from .base import FileView

PDF = {(200, "application/pdf"): OpenApiTypes.BINARY}


class Report(FileView):
    @extend_schema(parameters=[described(LanguageForm)], responses=PDF)
    def get(self, request: Request, pk: UUID) -> FileResponse:
        """The study's PDF as it stands. A signed one keeps the language that it was signed in."""
        language = checked(LanguageForm(request.query_params)).chosen()
        return downloads.current_pdf(pk=pk, language=language, by=self.membership.user)


class SignedPdf(FileView):
    @extend_schema(responses=PDF)
    def get(self, request: Request, pk: UUID) -> FileResponse:
        """The PDF that was frozen when a report or an addendum was signed."""
        return downloads.signed_pdf(pk=pk, by=self.membership.user)


class FilmFile(FileView):
    @extend_schema(
        parameters=[OpenApiParameter("kind", str, "path", enum=FILM_FILES)],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, pk: UUID, kind: str) -> FileResponse:
        """The file as it arrived, or a picture made from it."""
        return downloads.film_file(pk=pk, kind=kind, by=self.membership.user)


class StudiesCsv(FileView):
    filterset_class = StudyFilter

    @extend_schema(filters=True, responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """The studies as a spreadsheet, without priors."""
        filters = StudyFilter(request.query_params, newest_studies(), request=request)
        checked(filters.form)
        return tables.export(filters=filters, by=self.membership)
