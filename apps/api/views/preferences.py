"""The clinic's settings, and the caller's own."""

from copy import copy

from django.forms.models import model_to_dict
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.forms import ClinicForm, ProfileForm
from apps.accounts.services import require_admin

from .. import serializers
from ..forms import described, valid
from .base import ClinicView


class ClinicSettings(ClinicView):
    serializer_class = serializers.ClinicSerializer

    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(self.membership.clinic).data)

    @extend_schema(request=described(ClinicForm))
    def patch(self, request: Request) -> Response:
        """For an admin."""
        require_admin(self.membership)
        clinic = self.membership.clinic
        kept = model_to_dict(clinic, ClinicForm.Meta.fields)
        valid(ClinicForm, request, kept, instance=copy(clinic)).apply(self.membership)
        clinic.refresh_from_db()
        return self.get(request)


class Me(ClinicView):
    serializer_class = serializers.MemberSerializer

    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(self.membership).data)

    @extend_schema(request=described(ProfileForm))
    def patch(self, request: Request) -> Response:
        user = self.membership.user
        kept = model_to_dict(user, ProfileForm.Meta.fields)
        valid(ProfileForm, request, kept, instance=user).apply()
        return self.get(request)
