"""The API's endpoints."""

from contextlib import ExitStack
from typing import Any, TypeVar, cast
from uuid import UUID

import django_filters
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, status
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import CursorPagination
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Membership
from apps.accounts.services import working_in
from apps.inference import films
from apps.inference.forms import FilmForm, UploadForm
from apps.inference.results import FILM_FILES, Result, studies_with_results
from apps.inference.services import Receipt
from apps.reports.services import report_pdf
from apps.studies.downloads import file_response
from apps.studies.models import Film, Status, Study, Tier

from . import serializers
from .errors import ErrorSerializer

Form = TypeVar("Form", bound=FilmForm)
UPLOAD_RESPONSES = {
    **dict.fromkeys([200, 201], serializers.StudySerializer),
    **dict.fromkeys([400, 413], ErrorSerializer),
}


def _valid(kind: type[Form], request: Request) -> Form:
    form = kind(request.POST, request.FILES)
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return form


class ClinicView(generics.GenericAPIView):
    """Sees the rows of the token's clinic alone."""

    serializer_class = serializers.StudySerializer

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self.scopes:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)  # Authenticates.
        self.membership = cast(Membership, request.auth)
        self.scopes.enter_context(working_in(self.membership.clinic))

    def get_queryset(self) -> QuerySet[Study]:
        if getattr(self, "swagger_fake_view", False):
            return Study.objects.none()
        return studies_with_results()

    def respond_with(self, study: Study, code: int = status.HTTP_200_OK) -> Response:
        return Response(self.get_serializer(self.get_queryset().get(pk=study.pk)).data, code)

    def acknowledge(self, receipt: Receipt) -> Response:
        code = status.HTTP_200_OK if receipt.is_repeat else status.HTTP_201_CREATED
        return self.respond_with(receipt.study, code)


class NewestFirst(CursorPagination):
    ordering = "-received_at"
    page_size = 50


class StudyFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(choices=Status.choices)
    tier = django_filters.ChoiceFilter(choices=Tier.choices)
    patient = django_filters.UUIDFilter()
    in_doubt = django_filters.BooleanFilter("patient", "isnull")
    prior = django_filters.BooleanFilter("is_prior")
    taken_from = django_filters.DateFilter("taken_on", "gte", input_formats=["%Y-%m-%d"])
    taken_until = django_filters.DateFilter("taken_on", "lte", input_formats=["%Y-%m-%d"])


class Studies(ClinicView, generics.ListAPIView):
    """The clinic's studies, newest arrival first, without those that were withdrawn."""

    parser_classes = [MultiPartParser]
    pagination_class = NewestFirst
    filterset_class = StudyFilter

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset.filter(withdrawn_because=""))

    @extend_schema(request=serializers.UploadSerializer, responses=UPLOAD_RESPONSES)
    def post(self, request: Request) -> Response:
        """Sends a film. A repeat gets 200 and the study that it already has."""
        return self.acknowledge(_valid(UploadForm, request).send(self.membership))


class OneStudy(ClinicView, generics.RetrieveAPIView):
    """Poll it until `status` is no longer `queued`."""


class StudyFilms(ClinicView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=serializers.FileSerializer, responses=UPLOAD_RESPONSES)
    def post(self, request: Request, pk: UUID) -> Response:
        """Adds a film. One that may be someone else's gets a study of its own, in doubt."""
        study = self.get_object()
        return self.acknowledge(_valid(FilmForm, request).add_to(study, self.membership))


class Reject(ClinicView):
    @extend_schema(request=serializers.ReasonSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Rejects a bad exposure, and gives its study."""
        film, given = (
            get_object_or_404(Film, pk=pk),
            serializers.ReasonSerializer(data=request.data),
        )
        given.is_valid(raise_exception=True)
        films.reject(film=film, by=self.membership.user, **given.validated_data)
        return self.respond_with(film.study)


class Retry(ClinicView):
    @extend_schema(request=None)
    def post(self, request: Request, pk: UUID) -> Response:
        """Queues the study's failed films again."""
        study = self.get_object()
        films.retry(study=study)
        return self.respond_with(study)


class AnyAccept(DefaultContentNegotiation):
    """A file has the type that it has, and an error is JSON, whatever the client asked for."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class Report(ClinicView):
    content_negotiation_class = AnyAccept

    @extend_schema(responses={(200, "application/pdf"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: UUID) -> FileResponse:
        """The study's PDF."""
        return file_response(report_pdf(study=self.get_object()), attachment=True)


class FilmFile(ClinicView):
    content_negotiation_class = AnyAccept

    @extend_schema(
        parameters=[OpenApiParameter("kind", str, "path", enum=FILM_FILES)],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, pk: UUID, kind: str) -> FileResponse:
        """The file as it arrived, or a picture made from it."""
        return file_response(Result(get_object_or_404(Film, pk=pk)).file(kind))
