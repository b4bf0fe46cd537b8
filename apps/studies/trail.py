"""Notes who has seen a patient, and searches a clinic's audit trail."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import AuditEntry, Clinic, Membership, User
from apps.accounts.services import audit, audit_look
from apps.accounts.spreadsheets import csv_response

from .forms import IsoDateField
from .models import Film, Patient, Study


def note_viewed(row: Study | Patient, by: User) -> None:
    if isinstance(row, Study):
        audit_look(by=by, action="study_viewed", subject=row, patient=row.patient_id)
    else:
        audit_look(by=by, action="patient_viewed", subject=row, patient=row.pk)


class TrailForm(forms.Form):
    person = forms.CharField(label=_("Name or email of the user"), max_length=254, required=False)
    action = forms.ChoiceField(
        label=_("Action"), choices=[("", _("Any")), *AuditEntry.Action.choices], required=False
    )
    since = IsoDateField(label=_("From"), required=False)
    until = IsoDateField(label=_("Until"), required=False)
    patient = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def entries(self) -> QuerySet[AuditEntry]:
        """Newest first. None if the form has errors."""
        if not self.is_valid():
            return AuditEntry.objects.none()
        given, found = self.cleaned_data, Q()
        if person := given["person"]:
            found &= Q(
                user__in=User.objects.filter(Q(email__icontains=person) | Q(name__icontains=person))
            )
        if given["action"]:
            found &= Q(action=given["action"])
        if given["since"]:
            found &= Q(at__gte=_midnight(given["since"]))
        if given["until"]:
            found &= Q(at__lt=_midnight(min(given["until"], date(9000, 1, 1)) + timedelta(1)))
        if given["patient"]:
            found &= _about(given["patient"])
        return AuditEntry.objects.filter(found).select_related("user").order_by("-at")

    def export(self, by: Membership) -> StreamingHttpResponse:
        audit(by=by.user, action="audit_exported", subject=by.clinic)
        return csv_response("audit.csv", _rows(self.entries(), by.clinic))


def _about(patient: Any) -> Q:
    """With their former records, and what was seen of their studies before those were theirs."""
    records = [patient, *Patient.objects.filter(merged_into=patient).values_list("pk", flat=True)]
    films = Film.objects.filter(study__patient=patient).values_list("pk", "study")
    return Q(patient__in=records) | Q(subject__in={pk for pair in films for pk in pair})


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())


def _rows(entries: QuerySet[AuditEntry], clinic: Clinic) -> Iterator[Sequence[object]]:
    yield ["at", "email", "name", "action", "subject", "patient", "details"]
    for entry in entries.iterator():
        who = (entry.user.email, entry.user.name) if entry.user else ("", "")
        at = entry.at.astimezone(clinic.zone).replace(microsecond=0)
        yield [at, *who, entry.action, entry.subject, entry.patient, entry.summary]
