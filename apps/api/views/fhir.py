"""FHIR R4's RESTful API: read and search."""

import base64
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework.exceptions import NotAcceptable
from rest_framework.parsers import FormParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import MachineKey
from apps.accounts.services import audit_look
from apps.exchange.fhir import resources, search
from apps.reports import downloads
from apps.studies.trail import note_viewed

from .base import FileView

FHIR_JSON, PDF = resources.MEDIA_TYPE, "application/pdf"
FORMATS = ("json", "application/json", FHIR_JSON, "application/fhir json")  # An unescaped plus


class FhirRenderer(JSONRenderer):
    media_type = FHIR_JSON


class FhirView(FileView):
    schema: Any = None  # Its CapabilityStatement describes it.
    renderer_classes = [FhirRenderer]
    parser_classes = [FormParser]
    metadata_class = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.base = request.build_absolute_uri("/fhir")
        if request.query_params.get("_format", "json") not in FORMATS:
            raise NotAcceptable("Only JSON is supported.")

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        code = exc.code if isinstance(exc, ValidationError) else None
        response.data = resources.outcome(response.status_code, str(response.data["detail"]), code)
        return response

    def pdf(self, pk: UUID) -> FileResponse:
        return downloads.current_pdf(pk=pk, language="", by=self.membership.user)

    def encoded_pdf(self, pk: UUID) -> str:
        file = self.pdf(pk).file_to_stream
        assert file
        with file:
            return base64.b64encode(file.read()).decode()


class Metadata(FhirView):
    def get(self, request: Request) -> Response:
        return Response(search.capabilities(self.base))


class Search(FhirView):
    def get(self, request: Request, name: str) -> Response:
        given = [*request.query_params.lists(), *request.POST.lists()]
        query = [(key, value) for key, values in given for value in values]
        by = self.membership
        bundle = search.search(clinic=by.clinic, name=name, query=query, base=self.base)
        if "entry" in bundle:
            audit_look(by=by.user, action="records_listed", subject=by.clinic)
        return Response(bundle)


class SearchByPost(Search):
    """Keeps names and numbers out of addresses."""

    for_keys = dict.fromkeys(["GET", "POST"], MachineKey.Scope.READ)
    post = Search.get


class Read(FhirView):
    def get(self, request: Request, name: str, pk: UUID) -> Response:
        kind = search.TYPES[name]
        row = get_object_or_404(kind.rows(), pk=pk)
        note_viewed(row, self.membership.user)
        resource = kind.make(row, self.base)
        for attachment in resource.get("presentedForm", ()):
            attachment["data"] = self.encoded_pdf(pk)
        return Response(resource)


class Binary(FhirView):
    def get(self, request: Request, pk: UUID) -> HttpResponseBase:
        """A report's PDF, as itself unless a resource is asked for."""
        wanted = request.get_preferred_type([PDF, FHIR_JSON])
        if wanted != FHIR_JSON and "_format" not in request.query_params:
            return self.pdf(pk)
        about = {"resourceType": "Binary", "id": str(pk), "contentType": PDF}
        return Response({**about, "data": self.encoded_pdf(pk)})
