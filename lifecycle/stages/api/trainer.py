from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from scopes.api.calls import UNCACHED, covered_environment
from scopes.api.inputs import Input, query_in


class ClearedQuerySerializer(Input):
    environment = serializers.CharField(help_text="Its short name.")


class ClearedSerializer(serializers.Serializer[Any]):
    cleared = serializers.BooleanField()


class Cleared(APIView):
    @extend_schema(parameters=[ClearedQuerySerializer], responses=ClearedSerializer)
    def get(self, request: Request) -> Response:
        """Is the environment's current version cleared for training? The answer gives no stage and no reason."""
        query = query_in(request, ClearedQuerySerializer)
        environment = covered_environment(request, query["environment"])
        return Response({"cleared": environment.is_cleared}, headers=UNCACHED)
