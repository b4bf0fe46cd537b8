"""A study's report as lines of plain text, for systems that show no PDF."""

from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.inference.results import Result, results
from apps.inference.wording import DISCLAIMER
from apps.reports.current import CurrentReport
from apps.reports.models import Signed
from apps.studies.models import Finding, Study
from apps.studies.templatetags.clinical import score

REPORT_CODE = ("18748-4", "Diagnostic Imaging Report", "LN")  # PS3.16 CID 7000


def verdict(result: Result) -> str:
    film = result.film
    if not film.tier:
        return f"{film.get_status_display()}."
    return f"{_('Pneumonia risk:')} {film.get_tier_display()} ({score(film.score)})."


def estimate(study: Study) -> list[str]:
    """The film that speaks for the study, and then any others."""
    lead, *others = results(study)
    lines = [_about(lead), lead.recommendation]
    lines += [f"{_('Other films in this study')}: {_about(other)}" for other in others]
    return [*lines, str(DISCLAIMER)]


def reading(current: CurrentReport) -> list[str]:
    """What the clinician signed. Nothing, while the study has to be read again."""
    report = current.report
    if not (report and current.is_signed):
        return []
    headed = {
        _("Clinician's finding"): Finding(current.study.finding).label,
        _("Other urgent finding"): report.urgent_finding,
        _("Impression"): report.impression,
        _("Follow-up"): report.follow_up,
    }
    lines = [f"{heading}: {text}" for heading, text in headed.items() if text]
    lines.append(_signature(report))
    for addendum in current.addenda:
        lines.append(f"{_('Addendum')}: {addendum.text}")
        if addendum.finding:
            lines.append(f"{_('Corrected finding')}: {addendum.get_finding_display()}")
        lines.append(_signature(addendum))
    return [*lines, *(mark.get_kind_display() for mark in current.marks)]


def retraction(at: datetime) -> str:
    return _(
        "Disregard the results that PulmoScan sent for this study before %(time)s. The study was "
        "withdrawn, or a film in it proved to be another patient's."
    ) % {"time": minute(at)}


def minute(at: datetime) -> str:
    return f"{timezone.localtime(at):%Y-%m-%d %H:%M %Z}"


def _about(result: Result) -> str:
    return " ".join(filter(None, [verdict(result), result.explanation, *result.cautions]))


def _signature(signed: Signed) -> str:
    return f"{_('Signed by')} {signed.signer_name}, {minute(signed.signed_at)}"
