"""Decides what each destination has still to be told of a study. It sends nothing.

A webhook hears of every event. A PACS or a records system holds a copy of the results, so its
deliveries follow the study as it stands: one that is out of date isn't sent, and one that was sent
and has proved wrong is retracted.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.models import AuditEntry, Clinic
from apps.accounts.services import working_in
from apps.inference.models import Analysis
from apps.inference.results import results
from apps.reports.current import CurrentReport, studies_with_reports
from apps.reports.models import Addendum, Report, ReportMark
from apps.studies.models import Film, Status, Study, Tier
from apps.studies.services import LATERAL, lock

from .identifiers import is_same_person, report_version
from .models import Delivery, Destination

Kind = Delivery.Kind
State, Action = Delivery.State, AuditEntry.Action
UNSENT = (State.WAITING, State.FAILED, State.HELD)
OF_A_STUDY = (
    Action.STUDY_IDENTIFIED,
    Action.STUDY_MOVED,
    Action.STUDY_REDATED,
    Action.STUDY_WITHDRAWN,
    Action.STUDY_REINSTATED,
    Action.FILM_TAKEN_OUT,
)
CORRECTIONS = (*OF_A_STUDY, Action.FILM_REJECTED, Action.PATIENT_CORRECTED, Action.PATIENTS_MERGED)
# An entry is dated before its transaction commits, so each round looks back this far.
OVERLAP = timedelta(minutes=2)


def after_analysis(analysis: Analysis, **signal: object) -> None:
    _tell(analysis.film.study, Kind.ANALYSED, analysis.pk, analysis.film)


def after_signing(signed: Report | Addendum, **signal: object) -> None:
    _tell(signed.study, Kind.SIGNED if isinstance(signed, Report) else Kind.AMENDED, signed.pk)


def catch_up() -> None:
    """With what sends no signal."""
    with scopes_disabled():
        clinics = list(Clinic.objects.filter(pk__in=Destination.objects.values("clinic")))
    for clinic in clinics:
        with working_in(clinic):
            _follow_corrections()
            _follow_failures()


def bring_up_to_date(study_id: UUID, destinations: Sequence[Destination]) -> CurrentReport:
    """Gives the study as it stands. Call it in a transaction, which then holds the study."""
    lock(Study(pk=study_id))
    current = CurrentReport.of(studies_with_reports().get(pk=study_id))
    for destination in destinations:
        if destination.kind != Destination.Kind.WEBHOOK:
            _plan(current, destination)
    return current


def _follow_corrections() -> None:
    """Each leaves an entry in the audit trail."""
    now = timezone.now()
    since = min(Destination.objects.values_list("caught_up_to", flat=True), default=now)
    for entry in AuditEntry.objects.filter(action__in=CORRECTIONS, at__gt=since - OVERLAP):
        kind = Kind.WITHDRAWN if entry.action == Action.STUDY_WITHDRAWN else Kind.CORRECTED
        for study in _corrected_by(entry):
            with transaction.atomic():
                _tell(study, kind, entry.pk)
    Destination.objects.update(caught_up_to=now)


def _follow_failures() -> None:
    """Or a program that waits for a film's result would wait for ever."""
    for hook in Destination.objects.filter(kind=Destination.Kind.WEBHOOK):
        told = Delivery.objects.filter(
            study=OuterRef("study"), destination=hook, key=OuterRef("pk")
        )
        failed = Film.objects.filter(status=Status.FAILED, received_at__gte=hook.created_at)
        for film in failed.filter(~Exists(told), is_prior=False):
            news = {"clinic": hook.clinic, "kind": Kind.FAILED, "film": film}
            hook.deliveries.get_or_create(study=film.study, key=film.pk, defaults=news)


def _tell(study: Study, event: Kind, key: UUID, film: Film | None = None) -> None:
    destinations = (
        [] if study.is_prior else list(Destination.objects.filter(clinic=study.clinic_id))
    )
    if not destinations:
        return
    bring_up_to_date(study.pk, destinations)
    for destination in destinations:
        if destination.kind == Destination.Kind.WEBHOOK:
            news = {"clinic": study.clinic, "kind": event, "film": film}
            destination.deliveries.get_or_create(study=study, key=key, defaults=news)


def _corrected_by(entry: AuditEntry) -> QuerySet[Study]:
    if entry.action in OF_A_STUDY:
        return Study.objects.filter(pk=entry.subject)
    if entry.action == Action.FILM_REJECTED:
        return Study.objects.filter(films=entry.subject)
    return Study.objects.filter(patient=entry.patient) if entry.patient else Study.objects.none()


def _plan(current: CurrentReport, to: Destination) -> None:
    study = current.study
    rows = Delivery.objects.filter(study=study, destination=to)
    known = list(rows.select_related("patient", "film"))
    edition = max((row.edition + (row.kind == Kind.RETRACTION) for row in known), default=0)
    alike = {"clinic": study.clinic, "study": study, "destination": to}
    told = [row for row in known if row.edition == edition and row.may_have_arrived]
    if wrong := next((row for row in told if _has_proved_wrong(row, current)), None):
        where = {"patient": wrong.patient, "film": wrong.film, "edition": edition}
        rows.create(kind=Kind.RETRACTION, key=study.pk, **where, **alike)
        edition += 1
    wanted = {key: (kind, film) for key, kind, film in _wanted(current, to)}
    for row in known:
        if row.edition == edition and row.key in wanted:
            del wanted[row.key]
            if row.state == State.HELD and row.patient_id != study.patient_id:
                rows.filter(pk=row.pk).update(state=State.WAITING, fault="", attempts=0)
        elif row.kind != Kind.RETRACTION and row.state in UNSENT:
            _drop(row)
    for key, (kind, film) in wanted.items():
        rows.create(kind=kind, key=key, film=film, edition=edition, **alike)


def _wanted(current: CurrentReport, to: Destination) -> Iterator[tuple[UUID, Kind, Film | None]]:
    study = current.study
    if study.withdrawn_because:
        return
    found = results(study) if to.kind == Destination.Kind.PACS else []
    # A LOW mustn't speak for the study. So a film with no tier is sent too, and is waited for.
    is_unfinished = any(result.film.status in (Status.QUEUED, Status.FAILED) for result in found)
    for result in found:
        film, analysis = result.film, result.analysis
        if film.rejected_because or film.reason == LATERAL:
            continue
        waits = is_unfinished and film.tier == Tier.LOW
        if analysis and analysis.created_at >= to.created_at and not waits:
            yield analysis.pk, Kind.OVERLAY, film
    last = [current.report, *current.addenda][-1]
    if last and current.is_signed and last.signed_at >= to.created_at:
        yield report_version(current), Kind.REPORT, None


def _has_proved_wrong(row: Delivery, current: CurrentReport) -> bool:
    study = current.study
    if study.withdrawn_because or not is_same_person(row.patient, study.patient):
        return True
    if row.film and row.film.study_id != study.pk:
        return True
    marks = (mark for report in study.reports.all() for mark in report.marks.all())
    lost_a_film = any(m.kind == ReportMark.Kind.TAKEN_OUT and m.at > row.created_at for m in marks)
    return row.kind == Kind.REPORT and lost_a_film


def _drop(row: Delivery) -> None:
    """One that may have arrived is kept, in case it has to be retracted."""
    rows = Delivery.objects.filter(pk=row.pk, state__in=UNSENT)
    if row.may_have_arrived:
        rows.update(state=State.OUTDATED)
    else:
        rows.delete()
