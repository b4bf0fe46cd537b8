"""Hands out the DICOM objects that a PACS would be sent, and notes who had them."""

from collections.abc import Callable
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from pydicom import Dataset

from apps.accounts.models import User
from apps.accounts.services import audit
from apps.inference.results import Result
from apps.reports.current import CurrentReport, studies_with_reports
from apps.studies.downloads import file_response
from apps.studies.models import Film, Study

from .dicom import objects
from .peers import Undelivered


def has_overlay(result: Result) -> bool:
    return bool(result.analysis) and not result.film.rejected_because


def overlay(*, pk: UUID, by: User) -> FileResponse:
    result = Result(get_object_or_404(Film, pk=pk))
    if not has_overlay(result):
        raise Http404
    return _hand_out(result.film.study, lambda: objects.overlay(result), by)


def report(*, pk: UUID, by: User) -> FileResponse:
    current = CurrentReport.of(get_object_or_404(studies_with_reports(), pk=pk))
    if not current.is_signed:
        raise Http404
    return _hand_out(current.study, lambda: objects.report(current), by)


def _hand_out(study: Study, make: Callable[[], Dataset], by: User) -> FileResponse:
    if study.withdrawn_because:
        raise ValidationError(_("This study has been withdrawn."), "withdrawn")
    try:
        file = objects.as_file(make())
    except Undelivered as error:
        raise ValidationError(str(error), error.fault.value) from error
    audit(by=by, action="dicom_downloaded", subject=study, patient=study.patient_id)
    return file_response(file, attachment=True)
