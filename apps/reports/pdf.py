"""Sets a study's report as a PDF."""

import base64
import threading
from functools import cache
from typing import Any

from django.db.models.fields.files import FieldFile
from django.template.loader import render_to_string
from PIL import ImageFile

from apps.inference.results import results
from apps.inference.wording import DISCLAIMER
from apps.studies.models import Study

_typesetting = threading.Lock()  # Pango's fonts can't be used by two threads at once.


def report_html(study: Study) -> str:
    lead, *others = results(study)
    context = {
        "study": study,
        "result": lead,
        "others": others,
        "image": _data_url(lead.file("image")),
        "overlay": _data_url(lead.file("overlay")),
        "disclaimer": DISCLAIMER,
    }
    return render_to_string("reports/report.html", context)


def typeset(html: str) -> bytes:
    """It can fetch nothing but the pictures inside the HTML, and fails if one is unreadable."""
    import weasyprint  # It takes a second, and needs Pango, which only this function should.

    # Importing it makes Pillow fill in truncated images, in the whole process.
    ImageFile.LOAD_TRUNCATED_IMAGES = False
    with _typesetting:
        fetcher = weasyprint.URLFetcher(allowed_protocols=["data"], fail_on_errors=True)
        return weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(font_config=_fonts())


@cache
def _fonts() -> Any:
    from weasyprint.text.fonts import FontConfiguration

    return FontConfiguration()


def _data_url(jpeg: FieldFile | None) -> str:
    if not jpeg:
        return ""
    with jpeg.open() as file:
        return "data:image/jpeg;base64," + base64.b64encode(file.read()).decode()
