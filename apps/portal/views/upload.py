"""Sending one film, or many."""

import json
from collections.abc import Iterator
from typing import IO
from uuid import UUID

from django.contrib import messages
from django.http import (
    HttpResponse,
    HttpResponseBadRequest,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.accounts.services import working_in
from apps.inference.batches import Batch, Entry, Fate
from apps.inference.forms import FilmForm, UploadForm
from apps.inference.services import Receipt
from apps.studies.models import Patient, Study
from apps.studies.readers import MAX_BYTES
from apps.studies.readers.archives import MAX_ZIP_BYTES
from apps.studies.readers.folders import CLUTTER

from ..web_server import zip_ticket
from .access import ClinicRequest, clinic_page
from .forms import form_page


@clinic_page
def upload(request: ClinicRequest, pk: UUID | None = None) -> HttpResponse:
    """From a patient's page, their details are filled in."""
    initial = UploadForm.showing(get_object_or_404(Patient, pk=pk).identity) if pk else {}
    form = UploadForm(request.POST or None, request.FILES or None, initial=initial)

    def send() -> HttpResponse:
        return _to_study(request, form.send(request.membership))

    return form_page(request, "upload", form, send, max_bytes=MAX_BYTES)


@clinic_page
def add_film(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    form = FilmForm(request.POST or None, request.FILES or None)

    def send() -> HttpResponse:
        receipt = form.add_to(study, request.membership)
        if receipt.study != study and not receipt.is_repeat:
            messages.info(request, _("The film may be someone else's, so it has its own study."))
        return _to_study(request, receipt)

    return form_page(request, "add_film", form, send, study=study, max_bytes=MAX_BYTES)


@clinic_page
def import_films(request: ClinicRequest) -> HttpResponseBase:
    """The page's script posts one file at a time, and gets a JSON line for each film in it."""
    if request.method != "POST":
        limits = {"max_bytes": MAX_BYTES, "max_zip_bytes": MAX_ZIP_BYTES, "clutter": CLUTTER}
        return render(
            request,
            "portal/import_films.html",
            {"fates": Fate.choices, "ticket": zip_ticket(), **limits},
        )
    files = request.FILES.getlist("file")
    if len(files) != 1:
        return HttpResponseBadRequest("Send one file at a time.")
    batch = Batch(request.clinic, request.POST.get("priors") == "on", request.user)
    lines = _lines(batch, request.POST.get("name") or str(files[0].name), files[0])
    return StreamingHttpResponse(lines, content_type="application/x-ndjson")


def _lines(batch: Batch, name: str, file: IO[bytes]) -> Iterator[str]:
    """Runs after the view has returned, and holds no scope while it waits for the browser."""
    entries = batch.take(name, file)
    while True:
        with working_in(batch.clinic):
            entry = next(entries, None)
        if entry is None:
            return
        yield json.dumps(_for_script(entry, batch.clinic.slug)) + "\n"


def _for_script(entry: Entry, slug: str) -> dict[str, object]:
    patient = entry.study.patient if entry.study else None
    return {
        "name": entry.name,
        "fate": entry.fate,
        "detail": entry.message or (f"{patient.name} {patient.number}" if patient else ""),
        "url": reverse("study", args=[slug, entry.study.pk]) if entry.study else None,
        "remaining": entry.remaining,
    }


def _to_study(request: ClinicRequest, receipt: Receipt) -> HttpResponse:
    if receipt.is_repeat:
        messages.info(request, _("This film had already been sent. Here is its study."))
    return redirect("study", request.clinic.slug, receipt.study.pk)
