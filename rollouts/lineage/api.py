from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from rollouts.lineage import actions
from rollouts.lineage.access import runs_in
from rollouts.lineage.models import Descent
from rollouts.models import Run
from scopes.access import environments_for_token
from scopes.api.calls import token_of
from scopes.api.inputs import Input, body_in
from scopes.models import Token


class RunStepSerializer(Input):
    environment = serializers.CharField(help_text="The slug of any one of the run's environments.")
    run = serializers.CharField(max_length=200, help_text="Created if it is new.")
    step = serializers.IntegerField(
        min_value=0, max_value=actions.LAST_STEP, help_text="The last step that was trained into the weights."
    )


class CheckpointSerializer(RunStepSerializer):
    name = serializers.CharField(max_length=200, allow_blank=True, default="")


class ParentSerializer(RunStepSerializer):
    parent = serializers.CharField(max_length=200, help_text="The run whose weights, as of `step`, this one came from.")  # type: ignore[assignment]
    kind = serializers.ChoiceField(Descent.Kind.choices, default=Descent.Kind.CONTINUED)


class Checkpoints(APIView):
    @extend_schema(request=CheckpointSerializer, responses=CheckpointSerializer)
    def post(self, request: Request) -> Response:
        """Record that weights were saved after a step. Sending it again changes nothing."""
        token, given = token_of(request), body_in(request, CheckpointSerializer)
        with transaction.atomic():
            run = _run(token, given)
            actions.record_checkpoints(actor=token.owner, run=run, names={given["step"]: given["name"]})
        return Response(given)


class Parents(APIView):
    @extend_schema(request=ParentSerializer, responses=ParentSerializer)
    def post(self, request: Request) -> Response:
        """Record the run that this one was continued or distilled from. Sending it again changes nothing."""
        token, given = token_of(request), body_in(request, ParentSerializer)
        with transaction.atomic():
            run = _run(token, given)
            parent = runs_in(environments_for_token(token)).filter(name=given["parent"]).first()
            if parent is None:
                raise ValidationError("No run in this token's environments has the parent's name.")
            actions.record_parent(actor=token.owner, run=run, parent=parent, kind=given["kind"], step=given["step"])
        return Response(given)


def _run(token: Token, given: dict[str, Any]) -> Run:
    environment = get_object_or_404(environments_for_token(token), slug=given["environment"])
    return actions.open_run(actor=token.owner, environment=environment, name=given["run"])
