"""Tries other cut-points on the clinic's recent studies, and saves them."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.accounts.models import Clinic
from apps.accounts.services import require_admin
from apps.inference import cut_points
from apps.quality import counts
from apps.quality.forms import ThresholdsForm
from apps.quality.thresholds import Choice, in_force, preview

from ..access import ClinicRequest
from .access import linked, quality_page, tell
from .layout import HEADS


@quality_page
def thresholds(request: ClinicRequest) -> HttpResponse:
    now = in_force(request.clinic)
    form = ThresholdsForm(ThresholdsForm.showing(now) | request.GET.dict(), now=now)
    counted = counts.recent_scores(request.clinic)
    presets = {
        name: ThresholdsForm.showing(Choice(name, now.model, cut_points.of_preset(now.model, name)))
        for name in Clinic.TierPreset.values
    }
    context = {"now": now, "counted": counted, "presets": presets}
    if form.is_valid() and counted.figures:
        proposed = form.choice()
        context |= {
            "preview": preview(counted.figures, now, proposed),
            "cuts": [(HEADS[head], now.cuts[head], proposed.cuts[head]) for head in now.cuts],
            "to_save": proposed != now and ThresholdsForm.showing(proposed),
        }
        form = ThresholdsForm(ThresholdsForm.showing(proposed), now=now)
    fields = [(HEADS[head], [form[f"{head}_low"], form[f"{head}_high"]]) for head in now.cuts]
    context |= {"form": form, "heads": fields}
    return render(request, "portal/quality/thresholds.html", context)


@quality_page
@require_POST
def save(request: ClinicRequest) -> HttpResponse:
    """The button is inside the preview, and sends just what that showed."""
    require_admin(request.membership)
    form = linked(ThresholdsForm(request.POST, now=in_force(request.clinic)))
    done = _("The cut-points are saved. They apply to films analysed from now on.")
    tell(request, lambda: form.apply(request.membership), done)
    return redirect("thresholds", request.clinic.slug)
