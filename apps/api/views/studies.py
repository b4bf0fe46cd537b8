"""Sending films, and reading studies."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import MachineKey
from apps.inference.forms import FilmForm, UploadForm
from apps.inference.services import Receipt
from apps.reports.current import studies_with_reports
from apps.reports.dashboard import Period, dashboard
from apps.studies import worklist
from apps.studies.filters import StudyFilter
from apps.studies.forms import SearchForm, WorklistForm
from apps.studies.models import NEEDS_ACTION

from .. import serializers
from ..errors import ErrorSerializer
from ..forms import checked, described, valid
from .base import ClinicView, Cursor, Numbered, OneRecord

UPLOAD_RESPONSES = {
    **dict.fromkeys([200, 201], serializers.StudySerializer),
    **dict.fromkeys([400, 413], ErrorSerializer),
}


class Receiver(ClinicView):
    parser_classes = [MultiPartParser]

    def acknowledge(self, receipt: Receipt) -> Response:
        code = status.HTTP_200_OK if receipt.is_repeat else status.HTTP_201_CREATED
        if self.key:  # Or a machine could read a patient's record by sending their number.
            return Response({"id": receipt.study.pk, "status": "accepted"}, code)
        return self.respond_with(receipt.study, code)


class Studies(Receiver, generics.ListAPIView):
    """The clinic's studies, newest arrival first, without those that were withdrawn."""

    pagination_class, ordering = Cursor, "-received_at"
    filterset_class = StudyFilter
    for_keys = {"GET": MachineKey.Scope.READ, "POST": MachineKey.Scope.UPLOAD}

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset.filter(withdrawn_because=""))

    @extend_schema(request=described(UploadForm), responses=UPLOAD_RESPONSES)
    def post(self, request: Request) -> Response:
        """Sends a film. A repeat gets 200 and the study that it already has.

        An upload key gets only `id`, and `status`, which is "accepted".
        """
        return self.acknowledge(valid(UploadForm, request).send(self.membership))


class OneStudy(OneRecord):
    """Poll it until `status` is no longer `queued`."""


class StudyFilms(Receiver):
    @extend_schema(request=described(FilmForm), responses=UPLOAD_RESPONSES)
    def post(self, request: Request, pk: UUID) -> Response:
        """Adds a film. One that may be someone else's gets a study of its own, in doubt."""
        study = self.get_object()
        return self.acknowledge(valid(FilmForm, request).add_to(study, self.membership))


class Presence(ClinicView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        """Tells colleagues, for 40 seconds, that you have the study open."""
        worklist.note_open(study=self.get_object(), by=self.membership.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Worklist(ClinicView):
    serializer_class = serializers.WaitingStudySerializer
    pagination_class = Numbered
    for_keys = dict.fromkeys(["GET", "POST"], MachineKey.Scope.READ)

    @extend_schema(parameters=[described(WorklistForm)], responses=serializer_class(many=True))
    def get(self, request: Request, search: str = "") -> Response:
        """Unread studies, in the order in which to read them."""
        part = checked(WorklistForm(request.query_params)).chosen()
        studies = worklist.Worklist([self.membership.clinic], part, search, studies_with_reports())
        page = self.paginate_queryset(studies)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(request=described(SearchForm), responses=serializer_class(many=True))
    def post(self, request: Request) -> Response:
        """Searches the worklist. It is a POST to keep names out of addresses and logs."""
        return self.get(request, valid(SearchForm, request).text())


class NeedsAction(ClinicView, generics.ListAPIView):
    """Positive or urgent reports whose patient has not been contacted, oldest first."""

    pagination_class, ordering = Cursor, "needs_action_since"

    def rows(self) -> QuerySet:
        return studies_with_reports().filter(NEEDS_ACTION)


class Dashboard(ClinicView):
    @extend_schema(
        parameters=[serializers.PeriodSerializer], responses=serializers.DashboardSerializer
    )
    def get(self, request: Request) -> Response:
        """The clinic's figures. A tally's `filters` list its studies, with `prior=false`."""
        given = serializers.PeriodSerializer(data=request.query_params)
        given.is_valid(raise_exception=True)
        figures = dashboard(self.membership.clinic, Period(given.validated_data["period"]))
        return Response(serializers.DashboardSerializer(figures).data)
