"""What devices have sent, what has gone to other systems, and results as DICOM."""

from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.exchange import downloads, sending
from apps.exchange.models import Arrival, Delivery, Device
from apps.studies.models import Film, Study
from apps.studies.paging import ROWS_ON_A_PAGE

from .access import ClinicRequest, clinic_page, page_of


@clinic_page
def connections(request: ClinicRequest) -> HttpResponse:
    """A post tries again all that is undelivered."""
    undelivered = sending.undelivered()
    if request.method == "POST":
        sending.retry(deliveries=undelivered)
        return redirect("connections", request.clinic.slug)
    devices = Device.objects.all()
    chosen = next((one for one in devices if str(one.pk) == request.GET.get("device")), None)
    arrivals = Arrival.objects.filter(device=chosen) if chosen else Arrival.objects.all()
    context = {
        "undelivered": undelivered.select_related("destination__host")[:ROWS_ON_A_PAGE],
        "devices": devices,
        "chosen": chosen,
        "page": page_of(request, arrivals.select_related("device")),
    }
    return render(request, "portal/connections.html", context)


@clinic_page
def study_deliveries(request: ClinicRequest, pk: UUID) -> HttpResponse:
    return render(request, "exchange/live.html", {"study": get_object_or_404(Study, pk=pk)})


@clinic_page
@require_POST
def retry_delivery(request: ClinicRequest, pk: UUID) -> HttpResponse:
    delivery = get_object_or_404(Delivery, pk=pk)
    sending.retry(deliveries=Delivery.objects.filter(pk=pk))
    return redirect("study", request.clinic.slug, delivery.study_id)


@clinic_page
def overlay_as_dicom(request: ClinicRequest, pk: UUID) -> HttpResponseBase:
    return _download(request, downloads.overlay, pk, get_object_or_404(Film, pk=pk).study_id)


@clinic_page
def report_as_dicom(request: ClinicRequest, pk: UUID) -> HttpResponseBase:
    return _download(request, downloads.report, pk, pk)


def _download(request: ClinicRequest, give: Callable, pk: UUID, study: UUID) -> HttpResponseBase:
    try:
        return give(pk=pk, by=request.user)
    except ValidationError as refusal:
        messages.warning(request, refusal.messages[0])
        return redirect("study", request.clinic.slug, study)
