"""The clinic's signed films, as a data set."""

from django.http import HttpResponseBase
from django.shortcuts import render

from apps.quality import export
from apps.quality.forms import SpanForm

from ..access import ClinicRequest
from .access import linked, quality_page


@quality_page
def export_page(request: ClinicRequest) -> HttpResponseBase:
    if request.method == "POST":
        span = linked(SpanForm(request.POST)).cleaned_data["span"]
        return export.download(span=span, by=request.membership)
    most = export.MOST_IN_A_DOWNLOAD
    studies = export.studies_to_export().order_by()[: most + 1].count()
    context = {"form": SpanForm(), "most": most, "studies": studies}
    return render(request, "portal/quality/export.html", context)
