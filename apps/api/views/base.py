"""What every endpoint of a clinic shares."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast
from uuid import UUID

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, pagination, status
from rest_framework.exceptions import PermissionDenied
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from apps.accounts import keys
from apps.accounts.models import MachineKey, Membership
from apps.accounts.services import audit_look, require_admin, require_clinician, working_in
from apps.reports.current import studies_with_reports
from apps.studies.models import Film, Patient, Study
from apps.studies.paging import ROWS_ON_A_PAGE, Page
from apps.studies.trail import note_viewed

from .. import serializers
from ..forms import described, valid


class ClinicView(generics.GenericAPIView):
    """Sees the rows of the bearer's clinic alone."""

    serializer_class: Any = serializers.StudySerializer
    for_keys = {"GET": MachineKey.Scope.READ}  # The kind of machine's key that may use each method
    for_admins = False

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self.scopes:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)  # Authenticates.
        self.key = request.auth if isinstance(request.auth, MachineKey) else None
        if self.key and self.key.scope != self.for_keys.get(str(request.method)):
            raise PermissionDenied(f"This key may only {self.key.scope}.", "wrong_scope")
        self.membership = keys.acting_as(self.key) if self.key else cast(Membership, request.auth)
        if self.for_admins:
            require_admin(self.membership)
        self.scopes.enter_context(working_in(self.membership.clinic))

    def get_queryset(self) -> QuerySet:
        if getattr(self, "swagger_fake_view", False):
            return self.serializer_class.Meta.model.objects.none()
        return self.rows()

    def rows(self) -> QuerySet:
        return studies_with_reports()

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        if page and not self.for_admins:
            audit_look(
                by=self.membership.user, action="records_listed", subject=self.membership.clinic
            )
        return page

    def respond_with(self, row: Study | Patient, code: int = status.HTTP_200_OK) -> Response:
        return Response(self.get_serializer(self.rows().get(pk=row.pk)).data, code)


class OneRecord(ClinicView):
    def get(self, request: Request, pk: UUID) -> Response:
        row = self.get_object()
        note_viewed(row, self.membership.user)
        return Response(self.get_serializer(row).data)


class PatientView(ClinicView):
    serializer_class = serializers.PatientSerializer

    def rows(self) -> QuerySet:
        return Patient.objects.all()


class AnyAccept(DefaultContentNegotiation):
    """A file has the type that it has, and an error is JSON, whatever the client asked for."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class FileView(ClinicView):
    content_negotiation_class = AnyAccept


class Cursor(pagination.CursorPagination):
    page_size = ROWS_ON_A_PAGE
    page_size_query_param, max_page_size = "page_size", 500

    def get_ordering(self, request: Request, queryset: QuerySet, view: Any) -> tuple[str, ...]:
        return (view.ordering,)


class Numbered(pagination.PageNumberPagination):
    """For the worklist, whose order changes with the clock, so that no cursor could follow it."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        self.rows = Page.of(queryset, request.query_params.get("page", ""))
        self.address = request.build_absolute_uri()
        return self.rows

    def get_paginated_response(self, data: Any) -> Response:
        following = replace_query_param(self.address, "page", self.rows.number + 1)
        return Response({"next": following if self.rows.has_next else None, "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        following = {"type": "string", "format": "uri", "nullable": True}
        return {"type": "object", "properties": {"next": following, "results": schema}}


def action(
    model: type[Study | Film | Patient],
    form: type[forms.Form] = forms.Form,
    *,
    kept: Callable[[Any], dict] = lambda subject: {},
    for_clinicians: bool = False,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes `act(subject, form, by)` an endpoint that gives what `act` gives, or its subject."""

    def as_view(act: Callable[..., Any]) -> Callable[..., Any]:
        class View(PatientView if model is Patient else ClinicView):  # type: ignore[misc]
            @extend_schema(request=described(form), description=act.__doc__)
            def post(self, request: Request, pk: UUID) -> Response:
                subject = get_object_or_404(model, pk=pk)
                if for_clinicians:
                    require_clinician(self.membership)
                result = act(subject, valid(form, request, kept(subject)), self.membership)
                shown = result or getattr(subject, "study", subject)
                note_viewed(shown, self.membership.user)
                return self.respond_with(shown)

        return View.as_view()

    return as_view
