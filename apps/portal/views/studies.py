"""The list of all studies, its export, and the dashboard that leads to it."""

from django.http import HttpResponse, HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import render

from apps.quality.drift import open_notices
from apps.reports.dashboard import Period, dashboard
from apps.studies import tables
from apps.studies.filters import StudyFilter
from apps.studies.models import Study
from apps.studies.services import newest_studies

from .. import charts
from .access import ClinicRequest, clinic_page, page_of

SHOWN_FILTERS = ("received_from", "received_until", "tier", "finding")


@clinic_page
def study_list(request: ClinicRequest) -> HttpResponse:
    filters = StudyFilter(request.GET, newest_studies(), request=request)
    studies = filters.qs if filters.is_valid() else Study.objects.none()
    context = {
        "form": filters.form,
        "shown": [filters.form[name] for name in SHOWN_FILTERS],
        "from_chart": [f for f in filters.form if f.name not in SHOWN_FILTERS and f.value()],
        "page": page_of(request, studies.select_related("patient")),
    }
    return render(request, "portal/studies.html", context)


@clinic_page
def export_studies(request: ClinicRequest) -> HttpResponseBase:
    filters = StudyFilter(request.GET, newest_studies(), request=request)
    if not filters.is_valid():
        return HttpResponseBadRequest(filters.errors.as_text(), content_type="text/plain")
    return tables.export(filters=filters, by=request.membership)


@clinic_page
def dashboard_page(request: ClinicRequest) -> HttpResponse:
    figures = dashboard(request.clinic, Period.or_default(request.GET.get("period")))
    context = {
        "dashboard": figures,
        "drift_notices": open_notices(),
        "periods": Period.choices,
        "columns": charts.columns(figures.intervals),
        "time_to_sign": charts.bars(figures.time_to_sign),
        "refusals": charts.bars(figures.refusals),
        "backlog": charts.bars(figures.backlog[1:]),
    }
    return render(request, "portal/dashboard.html", context)
