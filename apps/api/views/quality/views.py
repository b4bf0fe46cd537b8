"""Accuracy, thresholds, drift, rehearsals and the export, as the pages have them."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.services import require_admin, require_clinician
from apps.inference import registry
from apps.quality import accuracy, counts, drift, export, forms, rehearsals, thresholds
from apps.quality.models import DriftNotice, Rehearsal

from ...forms import checked, described, valid
from ...serializers import StudySerializer
from ..base import AnyAccept, ClinicView, Cursor
from . import serializers


class QualityView(ClinicView):
    for_keys = {}
    filter_backends = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_clinician(self.membership)
        self.clinic = self.membership.clinic

    def give(self, subject: object) -> Response:
        return Response(self.get_serializer(subject).data)

    def get_queryset(self) -> QuerySet:
        return Rehearsal.objects.none()  # Asked for only to describe the id in an address


class Accuracy(QualityView):
    serializer_class = serializers.AccuracySerializer

    @extend_schema(parameters=[described(forms.AccuracyForm)])
    def get(self, request: Request) -> Response:
        """Against signed findings, whose readers saw the score. At today's cut-points."""
        question = checked(forms.AccuracyForm(request.query_params, clinic=self.clinic)).question()
        return self.give(counts.accuracy_of(self.clinic, question))


class Disagreements(QualityView):
    pagination_class, ordering = Cursor, "-received_at"

    @extend_schema(
        parameters=[described(forms.DisagreementForm)], responses=StudySerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """Signed studies whose finding goes against their tier."""
        kind = checked(forms.DisagreementForm(request.query_params)).cleaned_data["kind"]
        page = self.paginate_queryset(self.rows() & accuracy.disagreements(kind))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class Thresholds(QualityView):
    serializer_class = serializers.ChoiceSerializer

    def get(self, request: Request) -> Response:
        """The cut-points that new analyses are given their tiers by."""
        return self.give(thresholds.in_force(self.clinic))

    @extend_schema(request=described(forms.ThresholdsForm))
    def post(self, request: Request) -> Response:
        """For an admin. With the preset `own`, a cut-point that is left out stays as it is."""
        require_admin(self.membership)
        now = thresholds.in_force(self.clinic)
        kept = forms.ThresholdsForm.showing(now) | {"preset": ""}
        valid(forms.ThresholdsForm, request, kept, now=now).apply(self.membership)
        self.clinic.refresh_from_db()
        return self.get(request)


class ThresholdsPreview(QualityView):
    serializer_class = serializers.PreviewSerializer

    @extend_schema(parameters=[described(forms.ThresholdsForm)])
    def get(self, request: Request) -> Response:
        """What other cut-points would have done to the last 90 days. Nothing is saved."""
        now = thresholds.in_force(self.clinic)
        given = forms.ThresholdsForm.showing(now) | {"preset": ""} | request.query_params.dict()
        proposed = checked(forms.ThresholdsForm(given, now=now)).choice()
        counted = counts.recent_scores(self.clinic)
        preview = counted.figures and thresholds.preview(counted.figures, now, proposed)
        return self.give(vars(counted) | {"figures": preview})


class Drift(QualityView):
    serializer_class = serializers.DriftSerializer

    def get(self, request: Request) -> Response:
        """Each X-ray machine's scores and refusals over time, and the open notices."""
        return self.give(vars(counts.machines(self.clinic)) | {"notices": drift.open_notices()})


class CloseNotice(QualityView):
    serializer_class = serializers.DriftNoticeSerializer

    @extend_schema(request=described(forms.VerdictForm))
    def post(self, request: Request, pk: UUID) -> Response:
        """`fixed` keeps the machine's past as its measure, and `expected` starts a new one."""
        notice = get_object_or_404(DriftNotice, pk=pk)
        verdict = valid(forms.VerdictForm, request).cleaned_data["verdict"]
        drift.close(notice=notice, verdict=verdict, by=self.membership)
        notice.refresh_from_db()
        return self.give(notice)


class Rehearsals(QualityView):
    serializer_class = serializers.RehearsalsSerializer

    @extend_schema(operation_id="quality_rehearsals_list")
    def get(self, request: Request) -> Response:
        """The models that could be tried, and the latest rehearsals."""
        return self.give(
            {
                "model": registry.model_for(self.clinic).hash,
                "candidates": [model.hash for model in rehearsals.candidates(self.clinic)],
                "rehearsals": rehearsals.latest(),
            }
        )

    @extend_schema(
        request=described(forms.RehearsalForm), responses={201: serializers.RehearsalSerializer}
    )
    def post(self, request: Request) -> Response:
        """For an admin. Runs another model over past films, and changes no result."""
        require_admin(self.membership)
        rehearsal = valid(forms.RehearsalForm, request, clinic=self.clinic).apply(self.membership)
        return Response(serializers.RehearsalSerializer(rehearsal).data, status.HTTP_201_CREATED)


class OneRehearsal(QualityView):
    serializer_class = serializers.ComparedRehearsalSerializer

    def get(self, request: Request, pk: UUID) -> Response:
        """Its progress and, once it has finished, the two models side by side."""
        rehearsal = get_object_or_404(Rehearsal, pk=pk)
        finished = rehearsal.state == Rehearsal.State.FINISHED
        comparison = counts.comparison_of(rehearsal) if finished else None
        return self.give({"rehearsal": rehearsal, "comparison": comparison})


class Adopt(QualityView):
    serializer_class = serializers.RehearsalSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: UUID) -> Response:
        """For an admin. New films are scored by the rehearsed model."""
        rehearsals.adopt(rehearsal=get_object_or_404(Rehearsal, pk=pk), by=self.membership)
        return self.give(Rehearsal.objects.get(pk=pk))


class Decline(QualityView):
    serializer_class = serializers.RehearsalSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: UUID) -> Response:
        """For an admin. Ends the rehearsal, and keeps the clinic's model."""
        rehearsals.decline(rehearsal=get_object_or_404(Rehearsal, pk=pk), by=self.membership)
        return self.give(Rehearsal.objects.get(pk=pk))


class Export(QualityView):
    content_negotiation_class = AnyAccept

    @extend_schema(
        parameters=[described(forms.SpanForm)],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> HttpResponseBase:
        """The newest signed films, as a data set. Text that is burned into an image remains."""
        span = checked(forms.SpanForm(request.query_params)).cleaned_data["span"]
        return export.download(span=span, by=self.membership)
