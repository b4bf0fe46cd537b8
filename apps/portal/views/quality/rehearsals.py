"""Tries another model on the clinic's past films, and adopts it or stays."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.accounts.services import require_admin
from apps.inference import registry
from apps.inference.queue import has_ready_worker
from apps.quality import comparison, counts, rehearsals
from apps.quality.forms import TIERS, MoveForm, RehearsalForm
from apps.quality.models import Rehearsal

from ..access import ClinicRequest, page_of
from ..forms import form_page
from . import layout
from .access import linked, quality_page, tell


@quality_page
def rehearsal_list(request: ClinicRequest) -> HttpResponse:
    if request.method == "POST":
        require_admin(request.membership)
    form = RehearsalForm(request.POST or None, clinic=request.clinic)
    past = list(rehearsals.latest())
    return form_page(
        request,
        "quality/rehearsals",
        form,
        lambda: redirect("rehearsal", request.clinic.slug, form.apply(request.membership).pk),
        model=registry.model_for(request.clinic),
        rehearsals=past,
        open=next((rehearsal for rehearsal in past if rehearsal.is_open), None),
    )


@quality_page
def rehearsal_page(request: ClinicRequest, pk: UUID) -> HttpResponse:
    rehearsal = get_object_or_404(Rehearsal, pk=pk)
    context = {"rehearsal": rehearsal, "has_worker": has_ready_worker(), "tiers": TIERS}
    if rehearsal.state == Rehearsal.State.FINISHED:
        counted = counts.comparison_of(rehearsal)
        context |= {"counted": counted, "is_outdated": rehearsals.is_outdated(rehearsal)}
        context |= layout.comparison(counted.figures) if counted.figures else {}
    return render(request, "portal/quality/rehearsal.html", context)


@quality_page
def moved_studies(request: ClinicRequest, pk: UUID) -> HttpResponse:
    rehearsal = get_object_or_404(Rehearsal, pk=pk)
    trials = comparison.moved(rehearsal, *linked(MoveForm(request.GET)).tiers())
    page = page_of(request, trials.prefetch_related("study__patient"))
    return render(request, "portal/quality/moved.html", {"rehearsal": rehearsal, "page": page})


@quality_page
@require_POST
def adopt(request: ClinicRequest, pk: UUID) -> HttpResponse:
    rehearsal = get_object_or_404(Rehearsal, pk=pk)
    done = _("New films are now scored by model %s.") % rehearsal.candidate
    tell(request, lambda: rehearsals.adopt(rehearsal=rehearsal, by=request.membership), done)
    return redirect("rehearsals", request.clinic.slug)


@quality_page
@require_POST
def decline(request: ClinicRequest, pk: UUID) -> HttpResponse:
    rehearsal = get_object_or_404(Rehearsal, pk=pk)
    done = _("The rehearsal is ended, and the clinic keeps its model.")
    tell(request, lambda: rehearsals.decline(rehearsal=rehearsal, by=request.membership), done)
    return redirect("rehearsals", request.clinic.slug)
