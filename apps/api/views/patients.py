"""Finding, registering and importing patients."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.fields import YesNoField
from apps.accounts.models import MachineKey
from apps.inference import patients
from apps.reports.current import studies_with_reports
from apps.studies.forms import PatientForm, PatientListForm, SearchForm
from apps.studies.models import Patient
from apps.studies.search import search_patients
from apps.studies.services import history
from apps.studies.trail import note_viewed

from .. import serializers
from ..forms import bound, checked, described, valid
from .base import ClinicView, Cursor, Numbered, OneRecord, PatientView


class PatientPages(PatientView):
    pagination_class, ordering = Cursor, "-created_at"

    def page_of(self, search: str) -> Response:
        page = self.paginate_queryset(search_patients(search, self.membership.clinic.today()))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class Patients(PatientPages):
    @extend_schema(operation_id="patients_list", responses=serializers.PatientSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The most recently registered first."""
        return self.page_of("")

    @extend_schema(request=described(PatientForm), responses={201: serializers.PatientSerializer})
    def post(self, request: Request) -> Response:
        """Registers a patient."""
        details, by = valid(PatientForm, request).identity(), self.membership
        patient = patients.register(clinic=by.clinic, details=details, by=by.user)
        return self.respond_with(patient, status.HTTP_201_CREATED)


class Search(PatientPages):
    for_keys = {"POST": MachineKey.Scope.READ}

    @extend_schema(
        request=described(SearchForm), responses=serializers.PatientSerializer(many=True)
    )
    def post(self, request: Request) -> Response:
        """By number, name or birth date. It is a POST to keep them out of addresses and logs."""
        return self.page_of(valid(SearchForm, request).text())


class OnePatient(PatientView, OneRecord):
    """A record that was merged away names the one that was kept."""


class History(ClinicView, generics.ListAPIView):
    """A patient's studies by exposure, newest first, with priors and withdrawn ones."""

    pagination_class = Numbered

    def rows(self) -> QuerySet:
        patient = get_object_or_404(Patient, pk=self.kwargs["pk"])
        note_viewed(patient, self.membership.user)
        return studies_with_reports() & history(patient.merged_into or patient)


class ImportForm(PatientListForm):
    save = YesNoField(help_text="Without it, this is only a preview.")


class Import(PatientView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=described(ImportForm), responses=serializers.PlanSerializer)
    def post(self, request: Request) -> Response:
        """Previews or imports a CSV or XLSX list. It adds and fills gaps, and never overwrites."""
        form, by = bound(ImportForm, request), self.membership
        plan: Any = form.plan(by.clinic.today())
        if checked(form).cleaned_data["save"]:
            patients.import_patients(clinic=by.clinic, plan=plan, by=by.user)
        return Response(serializers.PlanSerializer(plan).data)
