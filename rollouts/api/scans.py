"""Where an outside scanner sends its results."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from rollouts.api.access import readable_parts
from rollouts.api.batches import TrainerJSONParser
from rollouts.models import Split
from rollouts.monitoring.outside import Report, accept_results
from scopes.api.calls import token_of
from scopes.api.inputs import Input, body_in

MOST_RESULTS = 1000


class ScanResultSerializer(Input):
    id = serializers.CharField(trim_whitespace=False, help_text="The rollout's, as the trainer gave it.")
    split = serializers.ChoiceField(Split.choices, default=Split.TRAINING.value)
    flagged = serializers.BooleanField(allow_null=True, help_text="Null if the scanner came to no answer.")
    passage = serializers.CharField(
        required=False, allow_blank=True, max_length=4000, help_text="What set it off, copied from one message."
    )
    reason = serializers.CharField(required=False, allow_blank=True, max_length=2000)
    error = serializers.CharField(
        required=False, allow_blank=True, max_length=500, help_text="Why it failed. The rollout is then not clean."
    )


class ScanSerializer(Input):
    environment = serializers.CharField(help_text="Its short name.")
    run = serializers.CharField()
    scanner = serializers.CharField(max_length=200, help_text="Its name. A new one becomes a monitor.")
    clause = serializers.CharField(default="", allow_blank=True, help_text="For a new scanner: a key such as N2.")
    results = serializers.ListField(child=ScanResultSerializer(), min_length=1, max_length=MOST_RESULTS)


class ScanProblemSerializer(serializers.Serializer[Any]):
    index = serializers.IntegerField(help_text="In `results`, from 0.")
    message = serializers.CharField()


class ScanReceiptSerializer(serializers.Serializer[Any]):
    stored = serializers.IntegerField()
    flagged = serializers.IntegerField()
    problems = ScanProblemSerializer(many=True)


class Scans(APIView):
    parser_classes = [TrainerJSONParser]

    @extend_schema(request=ScanSerializer, responses=ScanReceiptSerializer)
    def post(self, request: Request) -> Response:
        """Add an outside scanner's results, with a researcher's token.

        Send the unflagged ones too: a rollout that is left out counts as not looked at. A later result for the same
        rollout replaces the earlier one.
        """
        parts = readable_parts(request)
        sent = body_in(request, ScanSerializer)
        receipt = accept_results(
            actor=token_of(request).owner,
            part=get_object_or_404(parts, environment__slug=sent["environment"], run__name=sent["run"]),
            scanner=sent["scanner"],
            clause_key=sent["clause"],
            reports=[Report(**result) for result in sent["results"]],
        )
        problems = [{"index": index, "message": message} for index, message in sorted(receipt.problems.items())]
        return Response({"stored": receipt.stored, "flagged": receipt.flagged, "problems": problems})
