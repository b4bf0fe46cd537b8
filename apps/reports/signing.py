"""Sign-off, addenda, and telling the patient."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import Membership
from apps.accounts.services import audit, require_clinician, take_turn
from apps.inference.models import Analysis
from apps.inference.results import results
from apps.studies.models import Finding, Study, Tier
from apps.studies.services import lock
from apps.studies.worklist import await_reading

from .current import CurrentReport, studies_with_reports
from .models import Addendum, Contact, Report
from .pdf import report_html, typeset
from .signals import report_signed

CONFLICTS = ALREADY_SIGNED, STUDY_CHANGED = "already_signed", "study_changed"


@dataclass(frozen=True)
class Reading:
    finding: Finding
    urgent_finding: str = ""
    impression: str = ""
    follow_up: str = ""


def sign(
    *, study: Study, reading: Reading, revision: str, by: Membership, language: str = ""
) -> Report:
    """`revision` is that of the study as the clinician saw it."""
    require_clinician(by)
    current = _as_seen(study, revision, signed=False)
    study = current.study
    report = Report(
        study=study,
        sequence=current.report.sequence + 1 if current.report else 1,
        analysis=results(study)[0].analysis,
        language=language or study.clinic.report_language,
        **asdict(reading),
        **_signer(by),
    )
    with _freezing(report, CurrentReport(study, report, is_signed=True), revision):
        changes: dict[str, Any] = {"finding": report.finding, "unread_since": None}
        if study.unread_since and not current.report:
            wait = report.signed_at - study.unread_since
            changes["minutes_to_sign"] = max(0, int(wait.total_seconds() // 60))
        Study.objects.filter(pk=study.pk).update(**changes)
        reverses = study.finding == Finding.PNEUMONIA  # The patient may have been told otherwise.
        if report.finding == Finding.PNEUMONIA or report.urgent_finding or reverses:
            _needs_action(study, report)
        audit(by=by.user, action="report_signed", subject=study, patient=study.patient_id)
    return report


def amend(
    *,
    study: Study,
    text: str,
    revision: str,
    by: Membership,
    finding: str = "",
    is_urgent: bool = False,
) -> Addendum:
    require_clinician(by)
    current = _as_seen(study, revision, signed=True)
    study = current.study
    finding = "" if finding == study.finding else finding
    addendum = Addendum(
        report=current.report, text=text, finding=finding, is_urgent=is_urgent, **_signer(by)
    )
    with _freezing(addendum, replace(current, addenda=[*current.addenda, addendum]), revision):
        Study.objects.filter(pk=study.pk).update(finding=finding or study.finding)
        if is_urgent or (finding and Finding.PNEUMONIA in (finding, study.finding)):
            _needs_action(study, addendum)
        audit(by=by.user, action="addendum_signed", subject=study, patient=study.patient_id)
    return addendum


@transaction.atomic
def record_contact(*, study: Study, note: str, revision: str, by: Membership) -> None:
    take_turn(by.clinic)
    study = _unchanged(study, revision).study
    if study.patient is None:
        raise ValidationError(_("First say whose study this is."), "no_patient")
    if study.needs_action_since is None:
        raise ValidationError(_("Someone has already recorded this."), "no_action_needed")
    Study.objects.filter(pk=study.pk).update(needs_action_since=None)
    Contact.objects.create(clinic=by.clinic, study=study, by=by.user, note=note)
    audit(by=by.user, action="patient_contacted", subject=study, patient=study.patient_id)


def reopen_if_high(analysis: Analysis, **signal: object) -> None:
    """A HIGH that comes after a negative sign-off, unseen by the clinician, is read again."""
    if analysis.tier != Tier.HIGH:
        return
    study = analysis.film.study
    study.refresh_from_db(fields=["finding"])  # It may have been signed during the analysis.
    if study.finding not in ("", Finding.PNEUMONIA):
        report = study.reports.last()
        if report and not (report.analysis and report.analysis.tier == Tier.HIGH):
            await_reading(study)


def _signer(by: Membership) -> dict[str, Any]:
    return {
        "clinic": by.clinic,
        "signed_by": by.user,
        "signer_name": str(by.user),
        "signer_registration": by.user.registration,
    }


def _as_seen(study: Study, revision: str, *, signed: bool) -> CurrentReport:
    current = CurrentReport.of(studies_with_reports().get(pk=study.pk))
    if current.study.withdrawn_because:
        raise ValidationError(_("This study has been withdrawn."), "withdrawn")
    if current.is_signed and current.report and not signed:
        message = _("%s has already signed this study. You can add your text as an addendum.")
        raise ValidationError(message % current.report.signer_name, ALREADY_SIGNED)
    _check_revision(current, revision)
    if signed and not current.is_signed:
        raise ValidationError(_("Sign the report before adding to it."), "not_signed")
    return current


def _unchanged(study: Study, revision: str) -> CurrentReport:
    current = CurrentReport.of(studies_with_reports().get(pk=study.pk))
    _check_revision(current, revision)
    return current


def _check_revision(current: CurrentReport, revision: str) -> None:
    if current.revision != revision:
        message = _("The study changed while you had it open. Look at it again, then go on.")
        raise ValidationError(message, STUDY_CHANGED)


@contextmanager
def _freezing(signed: Report | Addendum, after: CurrentReport, revision: str) -> Iterator[None]:
    """Sets the PDF before taking the clinic's turn, and then checks that nothing has changed."""
    pdf = typeset(report_html(after))
    signed.pdf_sha256 = hashlib.sha256(pdf).hexdigest()
    signed.pdf.save("signed.pdf", ContentFile(pdf), save=False)
    try:
        with transaction.atomic():
            take_turn(signed.clinic)
            lock(after.study)
            _as_seen(after.study, revision, signed=isinstance(signed, Addendum))
            signed.save()
            yield
            report_signed.send(type(signed), signed=signed)
    except ValidationError:
        signed.pdf.delete(save=False)
        raise


def _needs_action(study: Study, signed: Report | Addendum) -> None:
    waiting = Study.objects.filter(pk=study.pk, needs_action_since=None)
    waiting.update(needs_action_since=signed.signed_at)
