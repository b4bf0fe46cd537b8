"""Hands out a film's or a study's files, and notes who had them."""

from uuid import UUID

from django.http import FileResponse
from django.shortcuts import get_object_or_404

from apps.accounts.models import User
from apps.accounts.services import audit
from apps.inference.results import Result
from apps.studies.downloads import file_response
from apps.studies.models import Film, Study
from apps.studies.trail import note_viewed

from .current import studies_with_reports
from .models import Addendum, Report
from .services import report_pdf


def film_file(*, pk: UUID, kind: str, by: User) -> FileResponse:
    film = get_object_or_404(Film.objects.select_related("study"), pk=pk)
    response = file_response(Result(film).file(kind), attachment=kind == "original")
    if kind == "original":
        audit(by=by, action="film_downloaded", subject=film, patient=film.study.patient_id)
    else:
        note_viewed(film.study, by)
    return response


def current_pdf(*, pk: UUID, language: str, by: User) -> FileResponse:
    study = get_object_or_404(studies_with_reports(), pk=pk)
    return _pdf(
        study, file_response(report_pdf(study=study, language=language), attachment=True), by
    )


def signed_pdf(*, pk: UUID, by: User) -> FileResponse:
    signed = Report.objects.filter(pk=pk).first() or get_object_or_404(Addendum, pk=pk)
    return _pdf(signed.study, file_response(signed.pdf, attachment=True), by)


def _pdf(study: Study, response: FileResponse, by: User) -> FileResponse:
    audit(by=by, action="pdf_downloaded", subject=study, patient=study.patient_id)
    return response
