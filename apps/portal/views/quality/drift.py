"""Each X-ray machine against its own past."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.quality import counts, drift
from apps.quality.forms import VerdictForm
from apps.quality.models import DriftNotice

from ..access import ClinicRequest
from . import layout
from .access import linked, quality_page, tell


@quality_page
def machines(request: ClinicRequest) -> HttpResponse:
    counted, notices = counts.machines(request.clinic), list(drift.open_notices())
    shifted = [notice.machine_id and str(notice.machine_id) for notice in notices]
    context = {
        "counted": counted,
        "notices": notices,
        "closed": drift.closed_notices(),
        "machines": [
            machine | layout.batches(machine) | {"has_shifted": machine["id"] in shifted}
            for machine in (counted.figures or {}).get("machines", ())
        ],
    }
    return render(request, "portal/quality/machines.html", context)


@quality_page
@require_POST
def close(request: ClinicRequest, pk: UUID) -> HttpResponse:
    notice = get_object_or_404(DriftNotice, pk=pk)
    verdict = linked(VerdictForm(request.POST)).cleaned_data["verdict"]
    done = _("The notice is closed. The machine is still watched.")
    tell(request, lambda: drift.close(notice=notice, verdict=verdict, by=request.membership), done)
    return redirect("drift", request.clinic.slug)
