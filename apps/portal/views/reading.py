"""A study's page, and what is done on it: identifying, signing, amending and contacting."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_scopes import scope

from apps.accounts.models import AuditEntry
from apps.accounts.services import memberships, require_clinician
from apps.inference.queue import has_ready_worker
from apps.inference.results import results, with_results
from apps.inference.wording import DISCLAIMER
from apps.reports import corrections
from apps.reports.current import CurrentReport, studies_with_reports
from apps.reports.forms import AddendumForm, ContactForm, SignForm
from apps.reports.signing import ALREADY_SIGNED
from apps.studies import worklist
from apps.studies.filing import rival_identity
from apps.studies.forms import PatientForm
from apps.studies.models import Finding, Status, Study
from apps.studies.services import earlier_studies
from apps.studies.trail import note_viewed

from .access import ClinicRequest, clinic_page
from .forms import submitted

EARLIER_STUDIES = 8
PATIENCE = timedelta(seconds=20)


@clinic_page
def study_page(request: ClinicRequest, pk: UUID) -> HttpResponse:
    """A post says whose it is. `waiting` is from a live update, and is what its page last saw."""
    study = _study(pk)
    if "waiting" in request.GET and request.GET["waiting"] == _progress(study):
        return HttpResponse(status=204)
    form = PatientForm(request.POST or None, initial=PatientForm.showing(study.sent_identity))

    def identify() -> HttpResponse:
        corrections.identify(study=study, details=form.identity(), by=request.membership)
        return _back(request, study)

    return submitted(form, identify) or _page(request, pk, study, form=form)


@clinic_page
def sign(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study, form = _study(pk), SignForm(request.POST.copy())
    require_clinician(request.membership)

    def sign_and_go_on() -> HttpResponse:
        form.apply(study, request.membership)
        messages.success(request, _("The report is signed."), f"signed-{pk}")
        return _to_next(request) if "next" in request.POST else _back(request, study)

    if request.method != "POST":  # After signing in again
        return _back(request, study)
    if signed := submitted(form, sign_and_go_on):
        return signed
    if not form.has_error(NON_FIELD_ERRORS, ALREADY_SIGNED):
        return _page(request, pk, sign_form=form)
    messages.warning(request, str(form.non_field_errors()[0]))
    return _page(request, pk, rescued=_as_addendum(form.cleaned_data))


@clinic_page
def amend(request: ClinicRequest, pk: UUID) -> HttpResponse:
    study = _study(pk)
    require_clinician(request.membership)
    return _act(request, study, "addendum_form", AddendumForm, _("The addendum is signed."))


@clinic_page
def record_contact(request: ClinicRequest, pk: UUID) -> HttpResponse:
    return _act(request, _study(pk), "contact_form", ContactForm, _("The contact is recorded."))


@clinic_page
@require_POST
def presence(request: ClinicRequest, pk: UUID) -> HttpResponse:
    """Says that the page is open, and hears who else has it open and whether it has changed."""
    study = _study(pk)
    worklist.note_open(study=study, by=request.user)
    seen, will_show_result = request.POST.get("revision", ""), "waiting" in request.POST
    current = CurrentReport.of(study)
    context = {
        "study": study,
        "colleagues": worklist.colleagues(study, request.user),
        "has_changed": current.has_changed_since(seen, but_for_results=will_show_result),
    }
    return render(request, "portal/parts/presence.html", context)


def _study(pk: UUID) -> Study:
    return get_object_or_404(worklist.with_viewers(studies_with_reports()), pk=pk)


def _act(request: ClinicRequest, study: Study, name: str, kind: Any, done: str) -> HttpResponse:
    form = kind(request.POST.copy())

    def act() -> HttpResponse:
        form.apply(study, request.membership)
        messages.success(request, done, f"signed-{study.pk}" if kind is AddendumForm else "")
        return _back(request, study)

    if request.method != "POST":
        return _back(request, study)
    return submitted(form, act) or _page(request, study.pk, None, **{name: form})


def _page(request: ClinicRequest, pk: UUID, study: Any = None, **given: Any) -> HttpResponse:
    study = study or _study(pk)
    note_viewed(study, request.user)
    current, found = CurrentReport.of(study), results(study)
    seen = {"revision": current.revision}
    forms = {
        "form": PatientForm(initial=PatientForm.showing(study.sent_identity)),
        "sign_form": SignForm(initial=seen | {"language": request.clinic.report_language}),
        "addendum_form": AddendumForm(initial=seen | given.get("rescued", {}), auto_id="a_%s"),
        "contact_form": ContactForm(initial=seen, auto_id="c_%s"),
    }
    for name in given.keys() & forms.keys() - {"form"}:
        # The page that comes back shows the study as it is now, so they can send it again.
        given[name].data["revision"] = current.revision
    waiting = any(result.film.status == Status.QUEUED for result in found)
    has_worker = not waiting or has_ready_worker()
    # With no analysis on its way, a film is drawn from its original, so that it can still be read.
    undrawn = [Status.FAILED, Status.QUEUED] if _is_late(study) else [Status.FAILED]
    earlier = with_results(earlier_studies(study))[:EARLIER_STUDIES]
    subjects = [study.pk, *(result.film.pk for result in found)]
    changes = AuditEntry.objects.filter(subject__in=subjects).exclude(
        action__in=AuditEntry.UNEVENTFUL
    )
    context = {
        "study": study,
        "current": current,
        "results": found,
        "waiting": waiting and _progress(study),
        "has_worker": has_worker,
        "viewable": [each for each in found if each.has("image") or each.film.status in undrawn],
        "earlier": [lead for other in earlier if (lead := results(other)[0]).has("image")],
        "rival": rival_identity(study),
        "colleagues": worklist.colleagues(study, request.user),
        "contacts": study.contacts.select_related("by"),
        "changes": changes.select_related("user"),
        "disclaimer": DISCLAIMER,
        "report_languages": settings.REPORT_LANGUAGES,
        "onward": _onward(request),
    }
    return render(request, "portal/study.html", context | forms | given)


def _progress(study: Study) -> str:
    return "-".join([*(film.status for film in study.films.all()), *["late"] * _is_late(study)])


def _is_late(study: Study) -> bool:
    """A film has been queued for so long that the page should say so, and show it anyway."""
    since = [film.received_at for film in study.films.all() if film.status == Status.QUEUED]
    return bool(since) and (timezone.now() - min(since) > PATIENCE or not has_ready_worker())


def _as_addendum(typed: dict[str, str]) -> dict[str, object]:
    texts = (typed[name] for name in ("urgent_finding", "impression", "follow_up"))
    return {
        "text": "\n".join(filter(None, [str(Finding(typed["finding"]).label), *texts])),
        "finding": typed["finding"],
        "is_urgent": bool(typed["urgent_finding"]),
    }


def _onward(request: ClinicRequest) -> str:
    """Remembers that they came from the list across all their clinics."""
    return "?from=all" if request.GET.get("from") == "all" else ""


def _back(request: ClinicRequest, study: Study) -> HttpResponse:
    return redirect(reverse("study", args=[request.clinic.slug, study.pk]) + _onward(request))


def _to_next(request: ClinicRequest) -> HttpResponse:
    clinics = [request.clinic]
    if _onward(request):
        clinics = [each.clinic for each in memberships(request.user) if each.is_clinician]
    with scope(clinic=clinics):
        study = worklist.Worklist(clinics).next_for(request.user)
    if study:
        return redirect(reverse("study", args=[study.clinic.slug, study.pk]) + _onward(request))
    return redirect("home") if _onward(request) else redirect("worklist", request.clinic.slug)
