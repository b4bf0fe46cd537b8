"""STOW-RS (PS3.18 10.5)."""

import json
from typing import Any

from django.http import HttpResponse
from django.utils.http import parse_header_parameters
from rest_framework.exceptions import ParseError, UnsupportedMediaType
from rest_framework.request import Request

from apps.accounts.models import MachineKey
from apps.exchange.dicom import stow

from .base import FileView

DICOM, JSON, XML = "application/dicom", "application/dicom+json", "application/dicom+xml"
LONGEST_BOUNDARY = 200  # RFC 2046 says 70, but a longer one does no harm.


class Store(FileView):
    schema: Any = None  # The standard describes it.
    for_keys = {"POST": MachineKey.Scope.UPLOAD}

    def post(self, request: Request, study_uid: str = "") -> HttpResponse:
        kind, given = parse_header_parameters(request.content_type)
        if kind != "multipart/related" or given.get("type", DICOM).lower() != DICOM:
            message = f'Send multipart/related; type="{DICOM}".'
            raise UnsupportedMediaType(kind, message)
        if not 0 < len(given.get("boundary", "")) <= LONGEST_BOUNDARY:
            raise ParseError("The Content-Type has no boundary.")
        status, reply = stow.store(
            clinic=self.membership.clinic,
            instances=stow.parts(request._request, given["boundary"]),
            study_uid=study_uid,
            sent_by=self.membership.user,
        )
        if request.get_preferred_type([JSON, XML]) == XML:
            return HttpResponse(stow.as_xml(reply), XML, status)
        return HttpResponse(json.dumps(reply.to_json_dict()), JSON, status)
