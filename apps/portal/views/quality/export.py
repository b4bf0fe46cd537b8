"""The clinic's signed films, as a data set."""

from typing import Any

from django.http import HttpResponse

from apps.quality import export
from apps.quality.forms import SpanForm

from ..access import ClinicRequest
from ..forms import form_page
from .access import quality_page


@quality_page
def export_page(request: ClinicRequest) -> HttpResponse:
    form, most = SpanForm(request.POST or None), export.MOST_IN_A_DOWNLOAD

    def download() -> Any:
        return export.download(span=form.cleaned_data["span"], by=request.membership)

    studies = export.studies_to_export().order_by()[: most + 1].count()
    return form_page(request, "quality/export", form, download, most=most, studies=studies)
