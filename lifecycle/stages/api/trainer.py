from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from scopes.access import environments_for_token
from scopes.api.calls import UNCACHED, token_of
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
        covered = environments_for_token(token_of(request))
        environment = get_object_or_404(covered, slug=query["environment"])
        return Response({"cleared": environment.is_cleared}, headers=UNCACHED)
