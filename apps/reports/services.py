"""Gives a study's PDF."""

import hashlib

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models.fields.files import FieldFile

from apps.studies.models import Study

from .models import PreliminaryPdf
from .pdf import report_html, typeset


def report_pdf(*, study: Study) -> FieldFile:
    """The stored PDF, made first if there is none that says what the study says now."""
    html = report_html(study)
    source = hashlib.sha256(html.encode()).hexdigest()
    if stored := PreliminaryPdf.objects.filter(study=study, source_sha256=source).first():
        return stored.pdf
    made = PreliminaryPdf(clinic=study.clinic, study=study, source_sha256=source)
    made.pdf.save("report.pdf", ContentFile(typeset(html)), save=False)
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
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
