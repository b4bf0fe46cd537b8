"""For a clinic's admin: the audit trail, the whole export, and erasure."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.archives import zip_response
from apps.exchange.erasure import erase_patient, erase_study
from apps.reports.export import export_clinic
from apps.studies.forms import EraseForm
from apps.studies.trail import TrailForm

from .. import serializers
from ..forms import checked, described, valid
from .base import ClinicView, Cursor, FileView, PatientView


@extend_schema_view(get=extend_schema(parameters=[described(TrailForm)]))
class Audit(ClinicView, generics.ListAPIView):
    """The audit trail, newest first."""

    for_admins = True
    serializer_class = serializers.AuditEntrySerializer
    pagination_class, ordering = Cursor, "-at"

    def rows(self) -> QuerySet:
        return checked(TrailForm(self.request.query_params)).entries()


class Export(FileView):
    for_admins = True

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponseBase:
        """All of the clinic's rows and files."""
        by = self.membership
        return zip_response(f"{by.clinic.slug}.zip", export_clinic(clinic=by.clinic, by=by.user))


class ErasePatient(PatientView):
    for_admins = True

    @extend_schema(request=described(EraseForm), responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        """Erases the patient, with every study and file, for good."""
        patient, form = self.get_object(), valid(EraseForm, request)
        erase_patient(patient=patient, by=self.membership, **form.cleaned_data)
        return Response(status=status.HTTP_204_NO_CONTENT)


class EraseStudy(ClinicView):
    for_admins = True

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        """Erases a study that is withdrawn or has no patient, for good."""
        erase_study(study=self.get_object(), by=self.membership)
        return Response(status=status.HTTP_204_NO_CONTENT)
