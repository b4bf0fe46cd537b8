"""The endpoints that give tokens."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import AnonRateThrottle
from rest_framework.views import APIView

from .. import authentication
from ..errors import ErrorSerializer
from ..serializers import RefreshSerializer, SignInSerializer, TokensSerializer

RESPONSES = {200: TokensSerializer, **dict.fromkeys([400, 401, 429], ErrorSerializer)}


class OpenView(APIView):
    authentication_classes = []
    permission_classes = []
    throttle_classes = [AnonRateThrottle]

    def get_authenticate_header(self, request: Request) -> str:
        """Without one, DRF turns a 401 into a 403."""
        return 'Bearer realm="api"'


class Token(OpenView):
    @extend_schema(request=SignInSerializer, responses=RESPONSES)
    def post(self, request: Request) -> Response:
        """Signs in to one clinic."""
        given = SignInSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        return Response(authentication.sign_in(request._request, **given.validated_data))


class Refresh(OpenView):
    @extend_schema(request=RefreshSerializer, responses=RESPONSES)
    def post(self, request: Request) -> Response:
        """Gives a new pair of tokens. The refresh token that was sent no longer works."""
        given = RefreshSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        return Response(authentication.renew(**given.validated_data))
