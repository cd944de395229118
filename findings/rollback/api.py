from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from findings.audits.api import WHO_REVIEWS
from findings.rollback import actions
from findings.rollback.advice import advice_for
from reviews.models import Mode
from rollouts.api.access import part_of
from rollouts.models import RunPart
from scopes.api.calls import owner_of
from scopes.api.inputs import Input, Named, body_in


class AdviceSerializer(serializers.Serializer[Any]):
    audit = serializers.UUIDField(help_text="The search's sample. Stopping that audit stops the search.")
    standing = serializers.CharField()
    finished = serializers.BooleanField()
    headline = serializers.CharField()
    detail = serializers.CharField()
    rollback_step = serializers.IntegerField(allow_null=True)
    checkpoint = serializers.CharField(allow_null=True, help_text="The last one that is certified.")
    assumed = serializers.BooleanField(allow_null=True, help_text="None was recorded there, so a step stands in.")
    bound = serializers.FloatField(allow_null=True, help_text="The upper bound on its share of violations.")
    earlier_bound = serializers.FloatField(allow_null=True)
    tolerance = serializers.FloatField()
    run_went_on = serializers.BooleanField(help_text="Rollouts or checkpoints have come since the search began.")
    windows = serializers.ListField(child=serializers.DictField())


class RollbackSerializer(serializers.Serializer[Any]):
    advice = AdviceSerializer(allow_null=True, help_text="Null until a search is started.")


class SearchSerializer(Input):
    mode = Named(Mode, help_text=WHO_REVIEWS)


class Rollback(APIView):
    @extend_schema(responses=RollbackSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """Which checkpoint to go back to, as far as this environment shows."""
        return _shown(part_of(request, public_id))

    @extend_schema(request=SearchSerializer, responses=RollbackSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Start a search for the last clean checkpoint, unless the present one still holds."""
        part = part_of(request, public_id)
        actions.start_search(actor=owner_of(request), part=part, **body_in(request, SearchSerializer))
        return _shown(part)


def _shown(part: RunPart) -> Response:
    advice = advice_for(part)
    if advice is None:
        return Response({"advice": None})
    about = {"audit": advice.search.audit.public_id, "run_went_on": actions.is_behind(part, advice)}
    return Response(RollbackSerializer({"advice": advice.as_data() | about}).data)
