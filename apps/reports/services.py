"""Gives a study's PDF."""

import hashlib

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models.fields.files import FieldFile
from django.http import Http404

from apps.studies.models import Study

from .current import CurrentReport
from .models import PreliminaryPdf
from .pdf import report_html, typeset


def report_pdf(*, study: Study, language: str = "") -> FieldFile:
    """The PDF that says what is so now. A frozen one keeps the language that it was signed in."""
    current = CurrentReport.of(study)
    if current.frozen:
        return current.frozen.pdf
    html = report_html(current, language)
    source = hashlib.sha256(html.encode()).hexdigest()
    if stored := PreliminaryPdf.objects.filter(study=study, source_sha256=source).first():
        return stored.pdf
    made = PreliminaryPdf(clinic=study.clinic, study=study, source_sha256=source)
    made.pdf.save("report.pdf", ContentFile(typeset(html)), save=False)
    with transaction.atomic():
        if not Study.objects.select_for_update().filter(pk=study.pk).values("pk").first():
            made.pdf.delete(save=False)  # It has just been erased.
            raise Http404
        old = PreliminaryPdf.objects.filter(study=study).first()
        if old and old.source_sha256 == source:  # Someone else made it meanwhile.
            made.pdf.delete(save=False)
            return old.pdf
        if old:
            old.delete()
        made.save()
    if old:
        old.pdf.delete(save=False)
    return made.pdf
