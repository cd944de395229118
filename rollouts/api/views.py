from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from rollouts import browse
from rollouts.api import serializers
from rollouts.api.access import readable_parts, rollout_of
from rollouts.api.batches import TrainerJSONParser, accept_batch
from rollouts.models import Rollout, RunPart
from rollouts.totals import with_totals
from scopes.access import environments_for_token
from scopes.api.calls import token_of
from scopes.api.inputs import body_in, query_in
from scopes.api.pages import next_address, page, page_of

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location=OpenApiParameter.HEADER, description="Needed only when rollouts have no `id`."
)


def rollouts_in(parts: QuerySet[RunPart]) -> QuerySet[Rollout]:
    return Rollout.objects.filter(part__in=list(parts)).prefetch_related("part__run", "part__environment")


class Runs(APIView):
    @extend_schema(parameters=[serializers.RunQuery], responses=page_of(serializers.RunSerializer))
    def get(self, request: Request) -> Response:
        """Runs, newest first, with one entry for each of their environments."""
        parts = with_totals(readable_parts(request))
        return page(request, parts, serializers.RunSerializer, query_in(request, serializers.RunQuery))


class Rollouts(APIView):
    parser_classes = [TrainerJSONParser]

    @extend_schema(parameters=[serializers.FilterSerializer], responses=page_of(serializers.RolloutSerializer))
    def get(self, request: Request) -> Response:
        """Rollouts in import order, without their transcripts. A search by `text` may give an empty page."""
        parts = readable_parts(request)
        filters = query_in(request, serializers.FilterSerializer)
        named = {"environment__slug": filters.get("environment"), "run__name": filters.get("run")}
        parts = parts.filter(**{lookup: value for lookup, value in named.items() if value})
        found = browse.page_of(rollouts_in(parts), filters, filters["limit"])
        results = serializers.RolloutSerializer(found.rollouts, many=True).data
        return Response({"next": next_address(request, found.cursor), "results": results})

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=serializers.BatchSerializer, responses=serializers.ReceiptSerializer
    )
    def post(self, request: Request) -> Response:
        """Add a batch. Good rollouts are stored even when others have problems, and sending it again adds nothing."""
        token = token_of(request)
        batch = body_in(request, serializers.BatchSerializer)
        receipt = accept_batch(
            actor=token.owner,
            environment=get_object_or_404(environments_for_token(token), slug=batch["environment"]),
            run_name=batch["run"],
            rows=batch["rollouts"],
            key=request.headers.get("Idempotency-Key", ""),
        )
        return Response(receipt)


class OneRollout(APIView):
    @extend_schema(responses=serializers.TranscriptSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """One rollout with its transcript, as native messages."""
        rollout = rollout_of(request, public_id)
        return Response(serializers.TranscriptSerializer(rollout).data)
