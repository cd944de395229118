from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from accounts.access import require
from rollouts import browse
from rollouts.api import serializers
from rollouts.api.batches import TrainerJSONParser, accept_batch
from rollouts.models import Rollout, RunPart
from rollouts.totals import with_totals
from scopes.access import environments_for_token
from scopes.api import token_of
from scopes.models import Token

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location=OpenApiParameter.HEADER, description="Needed only when rollouts have no `id`."
)


def readable_parts(request: Request) -> QuerySet[RunPart]:
    token = token_of(request)
    require(token.kind == Token.Kind.RESEARCHER)
    return RunPart.objects.filter(environment__in=environments_for_token(token))


def rollouts_in(parts: QuerySet[RunPart]) -> QuerySet[Rollout]:
    return Rollout.objects.filter(part__in=list(parts)).prefetch_related("part__run", "part__environment")


class Runs(APIView):
    @extend_schema(responses=serializers.RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Runs, newest first, with one entry for each of their environments."""
        return Response(serializers.RunSerializer(with_totals(readable_parts(request)), many=True).data)


class Rollouts(APIView):
    parser_classes = [TrainerJSONParser]

    @extend_schema(
        operation_id="rollouts_list", parameters=[serializers.FilterSerializer], responses=serializers.PageSerializer
    )
    def get(self, request: Request) -> Response:
        """Rollouts in import order, without their transcripts."""
        parts = readable_parts(request)
        query = serializers.FilterSerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        filters = query.validated_data
        named = {"environment__slug": filters.get("environment"), "run__name": filters.get("run")}
        parts = parts.filter(**{lookup: value for lookup, value in named.items() if value})
        page = browse.page_of(rollouts_in(parts), filters, filters["limit"])
        following = page.cursor and replace_query_param(request.build_absolute_uri(), "cursor", str(page.cursor))
        return Response(serializers.PageSerializer({"next": following, "results": page.rollouts}).data)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=serializers.BatchSerializer, responses=serializers.ReceiptSerializer
    )
    def post(self, request: Request) -> Response:
        """Add a batch. Good rollouts are stored even when others have problems, and sending it again adds nothing."""
        token = token_of(request)
        batch = serializers.BatchSerializer(data=request.data)
        batch.is_valid(raise_exception=True)
        receipt = accept_batch(
            actor=token.owner,
            environment=get_object_or_404(environments_for_token(token), slug=batch.validated_data["environment"]),
            run_name=batch.validated_data["run"],
            rows=batch.validated_data["rollouts"],
            key=request.headers.get("Idempotency-Key", ""),
        )
        return Response(receipt)


class OneRollout(APIView):
    @extend_schema(responses=serializers.TranscriptSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """One rollout with its transcript, as native messages."""
        rollout = get_object_or_404(rollouts_in(readable_parts(request)), public_id=public_id)
        return Response(serializers.TranscriptSerializer(rollout).data)
