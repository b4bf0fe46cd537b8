"""What has gone to other systems, and results as DICOM."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.exchange import downloads, sending
from apps.exchange.models import Delivery
from apps.studies.models import Study

from .base import ClinicView, FileView

DICOM = {(200, "application/dicom"): OpenApiTypes.BINARY}


class DeliverySerializer(serializers.ModelSerializer):
    destination = serializers.CharField(source="destination.name")

    class Meta:
        model = Delivery
        fields = [
            *("id", "study", "destination", "kind", "state", "fault", "detail"),
            *("attempts", "created_at", "sent_at"),
        ]
        read_only_fields = fields


class DeliveryView(ClinicView):
    serializer_class = DeliverySerializer

    def rows(self) -> QuerySet:
        return Delivery.objects.select_related("destination")


class OfStudy(DeliveryView):
    @extend_schema(responses=DeliverySerializer(many=True))
    def get(self, request: Request, pk: UUID) -> Response:
        """What has been sent of the study, or is waiting to be, oldest first."""
        rows = self.rows().filter(study=get_object_or_404(Study, pk=pk))
        return Response(self.get_serializer(rows, many=True).data)


class Retry(DeliveryView):
    @extend_schema(request=None)
    def post(self, request: Request, pk: UUID) -> Response:
        """Makes a delivery that has failed, or waits for another try, due now."""
        sending.retry(deliveries=Delivery.objects.filter(pk=self.get_object().pk))
        return Response(self.get_serializer(self.get_object()).data)


class OverlayAsDicom(FileView):
    @extend_schema(responses=DICOM)
    def get(self, request: Request, pk: UUID) -> FileResponse:
        """The secondary capture that a PACS is sent."""
        return downloads.overlay(pk=pk, by=self.membership.user)


class ReportAsDicom(FileView):
    @extend_schema(responses=DICOM)
    def get(self, request: Request, pk: UUID) -> FileResponse:
        """The signed report, as the encapsulated PDF that a PACS is sent."""
        return downloads.report(pk=pk, by=self.membership.user)
