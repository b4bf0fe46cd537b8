"""Gives a study's PDF."""

import hashlib
from contextlib import suppress

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.http import Http404

from apps.studies.models import Study

from .current import CurrentReport
from .models import PreliminaryPdf
from .pdf import report_html, typeset


def report_pdf(*, study: Study, language: str = "") -> File:
    """The PDF that says what is so now. A frozen one keeps the language that it was signed in."""
    current = CurrentReport.of(study)
    if current.frozen:
        return current.frozen.pdf
    html = report_html(current, language)
    source = hashlib.sha256(html.encode()).hexdigest()
    # Its bytes are read here, since a request in another language may replace it at any moment.
    if stored := PreliminaryPdf.objects.filter(study=study, source_sha256=source).first():
        with suppress(FileNotFoundError), stored.pdf.open("rb") as file:
            return ContentFile(file.read(), stored.pdf.name)
    pdf = typeset(html)
    return ContentFile(pdf, _keep(study, source, pdf).pdf.name)


def _keep(study: Study, source: str, pdf: bytes) -> PreliminaryPdf:
    made = PreliminaryPdf(clinic=study.clinic, study=study, source_sha256=source)
    made.pdf.save("report.pdf", ContentFile(pdf), save=False)
    with transaction.atomic():
        if not Study.objects.select_for_update().filter(pk=study.pk).values("pk").first():
            made.pdf.delete(save=False)  # It has just been erased.
            raise Http404
        if old := PreliminaryPdf.objects.filter(study=study).first():
            old.delete()
        made.save()
    if old:
        old.pdf.delete(save=False)
    return made
