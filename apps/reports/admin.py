"""A clinic's patients, studies, analyses and reports, for its admin to look at and never edit."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from apps.accounts.admin import LongListAdmin, ReadOnly, site
from apps.accounts.admin.clinics import ClinicAdmin
from apps.inference.models import Analysis
from apps.studies.models import Patient, Study, Tier
from apps.studies.services import history
from apps.studies.trail import note_viewed

from .models import Addendum, Report, TierCounts
from .tallies import by_tier


def _link(row: Any, page: str, text: str) -> str:
    return format_html('<a href="{}">{}</a>', reverse(page, args=[row.clinic.slug, row.pk]), text)


class RecordAdmin(ReadOnly, LongListAdmin):
    """There is no search box, since it would put names in addresses. The portal has one."""

    def get_object(self, request: Any, object_id: str, from_field: Any = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        if row:
            note_viewed(getattr(row, "study", row), request.user)
        return row


@admin.register(Patient, site=site)
class PatientAdmin(RecordAdmin):
    fields = ["clinic", "number", "name", "birth_date", "sex", "merged_into", "timeline"]
    list_display = ["number", "name", "birth_date", "sex", "clinic", "portal"]
    ordering = ["-created_at"]

    def portal(self, patient: Patient) -> str:
        return _link(patient, "patient", "History")

    @admin.display(description="History")
    def timeline(self, patient: Patient) -> str:
        rows = (
            (
                _link(study, "study", str(study.taken_on)),
                "Withdrawn" if study.withdrawn_because else _result(study),
                _link(study, "report", "PDF"),
            )
            for study in history(patient).select_related("clinic")
        )
        return format_html_join("", "<p>{}: {} · {}</p>", rows)


@admin.display(description="Result")
def _result(study: Study) -> str:
    note = " (scored despite a refusal)" if study.is_overridden else ""
    return (study.tier or study.get_status_display()) + note


@admin.register(Study, site=site)
class StudyAdmin(RecordAdmin):
    list_display = [
        "received_at",
        "whose",
        "clinic",
        _result,
        "finding",
        "withdrawn_because",
        "pdf",
    ]
    fields = [
        *("clinic", "whose", "taken_on", "received_at", "indication", "is_urgent", "is_prior"),
        *("status", "reason", "tier", "score", "side", "finding", "withdrawn_because", "pdf"),
    ]
    list_filter = ["tier", "status", "finding"]
    list_select_related = ["patient"]
    ordering = ["-received_at"]

    @admin.display(description="Patient")
    def whose(self, study: Study) -> str:
        who = study.patient
        return _link(study, "study", f"{who.name} {who.number}" if who else "Not confirmed")

    @admin.display(description="PDF")
    def pdf(self, study: Study) -> str:
        return _link(study, "report", "Download")


@admin.register(Analysis, site=site)
class AnalysisAdmin(RecordAdmin):
    list_display = ["created_at", "clinic", "status", "reason", "tier", "score", "model"]
    fields = [*list_display, "film", "film_sha256", "head", "low_cut", "high_cut", "runtime"]
    list_select_related = ["model"]


class SignedAdmin(RecordAdmin):
    list_display = ["signed_at", "clinic", "signer_name", "finding", "frozen_pdf"]
    ordering = ["-signed_at"]

    @admin.display(description="PDF")
    def frozen_pdf(self, signed: Report | Addendum) -> str:
        return _link(signed, "signed-pdf", "Download")


@admin.register(Report, site=site)
class ReportAdmin(SignedAdmin):
    fields = [*SignedAdmin.list_display, "study", "urgent_finding", "impression", "follow_up"]


@admin.register(Addendum, site=site)
class AddendumAdmin(SignedAdmin):
    fields = [*SignedAdmin.list_display, "report", "text"]


@admin.register(TierCounts, site=site)
class TierCountsAdmin(ReadOnly, ClinicAdmin):
    """Numbers alone, so the operator sees them for every clinic."""

    list_display = ["name", "status", "high", "medium", "low", "no_tier"]
    list_display_links = actions = None  # type: ignore[assignment]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name"]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        counts = by_tier(listing.result_list)
        for clinic in listing.result_list:
            vars(clinic)["counts"] = counts[clinic.pk]
        return listing

    def high(self, clinic: Any) -> int:
        return clinic.counts[Tier.HIGH]

    def medium(self, clinic: Any) -> int:
        return clinic.counts[Tier.MEDIUM]

    def low(self, clinic: Any) -> int:
        return clinic.counts[Tier.LOW]

    def no_tier(self, clinic: Any) -> int:
        return clinic.counts["none"]
