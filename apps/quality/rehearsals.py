"""Starts a rehearsal, has it run, and ends it with the clinic's decision."""

import subprocess
import sys
from datetime import date
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled

from apps.accounts.models import Clinic, Membership
from apps.accounts.services import audit, require_admin, take_turn
from apps.inference import cut_points, registry
from apps.inference.engine.bundle import BundleError
from apps.inference.models import InstalledModel
from apps.studies.models import Film, Status, Study

from .cases import Span
from .models import Rehearsal

State = Rehearsal.State


def candidates(clinic: Clinic) -> QuerySet[InstalledModel]:
    return InstalledModel.objects.exclude(pk=registry.model_for(clinic).pk).reverse()


def latest() -> QuerySet[Rehearsal]:
    return Rehearsal.objects.select_related("baseline", "candidate", "started_by")[:20]


def past_studies(taken_from: date) -> QuerySet[Study]:
    return Study.objects.filter(withdrawn_because="", taken_on__gte=taken_from)


def start(*, candidate: InstalledModel, span: Span, by: Membership) -> Rehearsal:
    require_admin(by)
    taken_from = span.first_day(by.clinic.today())
    if not (studies := past_studies(taken_from).count()):
        raise ValidationError(_("The clinic has no studies from that time."), "no_studies")
    with transaction.atomic():
        take_turn(by.clinic)
        if Rehearsal.objects.filter(state__in=Rehearsal.OPEN).exists():
            raise ValidationError(_("First end the rehearsal that is open."), "rehearsal_open")
        baseline = registry.model_for(by.clinic)
        rehearsal = Rehearsal.objects.create(
            clinic=by.clinic,
            baseline=baseline,
            candidate=candidate,
            cut_points=_cut_points(by.clinic, baseline, candidate),
            taken_from=taken_from,
            started_by=by.user,
            studies=studies,
        )
        _audit(rehearsal, "rehearsal_started", by)
    return rehearsal


def is_outdated(rehearsal: Rehearsal) -> bool:
    """Whether the clinic's model or cut-points have changed, so that it shows the wrong choice."""
    clinic = Clinic.objects.get(pk=rehearsal.clinic_id)
    now = _cut_points(clinic, registry.model_for(clinic), rehearsal.candidate)
    return now != rehearsal.cut_points


@transaction.atomic
def adopt(*, rehearsal: Rehearsal, by: Membership) -> None:
    _end(rehearsal, State.ADOPTED, by)
    if rehearsal.state != State.FINISHED:
        raise ValidationError(_("The rehearsal hasn't finished."), "not_finished")
    if is_outdated(rehearsal):
        message = _("The clinic's model or cut-points have changed since. Rehearse again.")
        raise ValidationError(message, "outdated")
    try:
        registry.adopt(model=rehearsal.candidate, clinic=by.clinic)
    except BundleError as error:
        raise ValidationError(str(error), "damaged_model") from error
    _audit(rehearsal, "model_adopted", by)


@transaction.atomic
def decline(*, rehearsal: Rehearsal, by: Membership) -> None:
    """Also stops one that is running."""
    _end(rehearsal, State.DECLINED, by)
    _audit(rehearsal, "model_declined", by)


def unheld() -> QuerySet[Rehearsal]:
    """Those that wait for someone to run them, longest first."""
    waiting = Rehearsal.objects.filter(state=State.RUNNING, leased_until__lte=timezone.now())
    return waiting.filter(clinic__status=Clinic.Status.ACTIVE).order_by("leased_until")


def films_are_waiting() -> bool:
    """In any clinic."""
    with scopes_disabled():
        return Film.objects.filter(status=Status.QUEUED).exists()


def run_waiting() -> None:
    """In a process of its own, which gives the model's memory back and can crash alone."""
    with scopes_disabled():
        if not unheld().exists() or films_are_waiting():
            return
    command = [sys.executable, "-m", "pulmoscan", "rehearse"]
    subprocess.run(command, cwd=Path(__file__).parents[2], stdin=subprocess.DEVNULL, check=True)


def _cut_points(clinic: Clinic, *models: InstalledModel) -> dict[str, dict]:
    return {m.hash: cut_points.as_json(cut_points.of_clinic(clinic, m.hash)) for m in models}


def _end(rehearsal: Rehearsal, state: State, by: Membership) -> None:
    """Leaves `rehearsal` as it stood just before."""
    require_admin(by)
    take_turn(by.clinic)
    rehearsal.refresh_from_db()
    if not Rehearsal.objects.filter(pk=rehearsal.pk, state__in=Rehearsal.OPEN).update(state=state):
        raise ValidationError(_("Someone has already ended this rehearsal."), "already_ended")


def _audit(rehearsal: Rehearsal, action: str, by: Membership) -> None:
    was, tried = rehearsal.baseline_id, rehearsal.candidate_id
    audit(by=by.user, action=action, subject=rehearsal, baseline=was, candidate=tried)
