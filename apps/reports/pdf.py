"""Sets a study's report as a PDF."""

import base64
import threading
from functools import cache
from typing import Any

from django.core.files import File
from django.template.loader import render_to_string
from django.utils import timezone, translation
from PIL import ImageFile

from apps.inference.results import results
from apps.inference.wording import DISCLAIMER

from .current import CurrentReport

_typesetting = threading.Lock()  # Pango's fonts can't be used by two threads at once.
# Tried in turn until the report fits on one page
SQUEEZES = [
    "",
    "figure img { height: 48mm !important }",
    "figure img { height: 30mm !important } "
    "html { font-size: 7.5pt !important; line-height: 1.2 !important }",
]


def report_html(current: CurrentReport, language: str = "") -> str:
    study, clinic = current.study, current.study.clinic
    lead, *others = results(study)
    language = language or (current.report.language if current.report else clinic.report_language)
    context = {
        "current": current,
        "study": study,
        "result": lead,
        "others": others,
        "logo": _data_url(bytes(clinic.logo), "png"),
        "image": _picture(lead.file("preview") if lead.has("preview") else None),
        "overlay": _picture(lead.file("overlay")),
        "disclaimer": DISCLAIMER,
    }
    with translation.override(language), timezone.override(clinic.zone):
        return render_to_string("reports/report.html", context)


def typeset(html: str) -> bytes:
    """It can fetch nothing but the pictures inside the HTML, and fails if one is unreadable."""
    import weasyprint  # It takes a second, and needs Pango, which only this function should.

    # Importing it makes Pillow fill in truncated images, in the whole process.
    ImageFile.LOAD_TRUNCATED_IMAGES = False
    with _typesetting:
        fetcher = weasyprint.URLFetcher(allowed_protocols=["data"], fail_on_errors=True)
        page = weasyprint.HTML(string=html, url_fetcher=fetcher)
        tried = []
        for squeeze in SQUEEZES:
            tried.append(page.render(_fonts(), stylesheets=[weasyprint.CSS(string=squeeze)]))
            if len(tried[-1].pages) == 1:
                return tried[-1].write_pdf()
        return tried[0].write_pdf()


@cache
def _fonts() -> Any:
    from weasyprint.text.fonts import FontConfiguration

    return FontConfiguration()


def _picture(jpeg: File | None) -> str:
    if not jpeg:
        return ""
    with jpeg.open("rb") as file:
        return _data_url(file.read(), "jpeg")


def _data_url(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}" if picture else ""
