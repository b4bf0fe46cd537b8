"""The lists of work: what waits to be read, to be acted on, or to be identified."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_scopes import scope

from apps.accounts.models import Clinic
from apps.accounts.services import memberships
from apps.inference.queue import has_ready_worker
from apps.studies.forms import SearchForm, WorklistForm
from apps.studies.models import Study
from apps.studies.services import studies_in_doubt
from apps.studies.worklist import Part, Worklist, colleagues, is_overdue, needing_action

from .access import ClinicRequest, clinic_page, page_of


def home(request: Any) -> HttpResponse:
    """Someone who works in several clinics has one list across them."""
    own = list(memberships(request.user))
    clinics = [membership.clinic for membership in own]
    if not clinics:
        return render(request, "portal/no_clinic.html")
    if len(clinics) == 1:
        return redirect("worklist", clinics[0].slug)
    with scope(clinic=clinics):
        return _worklist(request, clinics, is_admin=any(each.is_admin for each in own))


@clinic_page
def worklist(request: ClinicRequest) -> HttpResponse:
    return _worklist(request, [request.clinic], is_admin=request.membership.is_admin)


def _worklist(request: Any, clinics: Sequence[Clinic], **context: Any) -> HttpResponse:
    studies = Worklist(clinics, WorklistForm(request.GET).chosen(), SearchForm(request.POST).text())
    page, counts = page_of(request, studies), studies.counts()
    context |= {
        "worklist": studies,
        "counts": [(part, counts.get(part)) for part in Part],
        "page": page,
        "rows": [(study, is_overdue(study), colleagues(study, request.user)) for study in page],
        "in_doubt": _by_clinic(studies_in_doubt(), clinics),
        "needs_action": _by_clinic(needing_action(), clinics),
        "has_worker": has_ready_worker(),
    }
    return render(request, "portal/worklist.html", context)


def _by_clinic(studies: QuerySet[Study], clinics: Sequence[Clinic]) -> list[tuple[Clinic, int]]:
    counts = dict(studies.order_by().values_list("clinic").annotate(Count("clinic")))
    return [(clinic, counts[clinic.pk]) for clinic in clinics if clinic.pk in counts]


@clinic_page
def needs_action(request: ClinicRequest) -> HttpResponse:
    studies = needing_action().select_related("patient").prefetch_related("reports__addenda")
    return render(request, "portal/needs_action.html", {"page": page_of(request, studies)})


@clinic_page
def in_doubt(request: ClinicRequest) -> HttpResponse:
    page = page_of(request, studies_in_doubt().prefetch_related("films"))
    return render(request, "portal/in_doubt.html", {"page": page})
