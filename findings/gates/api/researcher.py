"""A researcher's side of the gates."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from findings.audits.api import WHO_REVIEWS
from findings.gates import actions
from findings.gates.access import current_policies, waiting_gates
from findings.gates.halts import is_halted
from findings.gates.models import Gate, GatePolicy, Override, Watch
from reviews.models import Mode
from rollouts.api.access import part_of
from rollouts.models import RunPart
from scopes.api.calls import environment_of, owner_of
from scopes.api.inputs import Input, Named, body_in, query_in
from scopes.api.pages import PageQuery, page, page_of


class GatePolicySerializer(Input, serializers.ModelSerializer[GatePolicy]):
    mode = Named(Mode, required=False, help_text=WHO_REVIEWS)

    class Meta:
        model = GatePolicy
        fields = actions.SETTINGS


class CurrentPolicySerializer(serializers.Serializer[Any]):
    policy = GatePolicySerializer(allow_null=True, help_text="Null if none was ever set.")


class GateSerializer(serializers.ModelSerializer[Gate]):
    audit = serializers.UUIDField(source="audit.public_id", allow_null=True)

    class Meta:
        model = Gate
        fields = [
            *("public_id", "first_step", "step", "state", "held_since", "audit"),
            *("rollouts", "unmonitored", "flagged", "sent", "decided", "incomplete", "violations"),
        ]


class GateQuery(PageQuery):
    state = serializers.ChoiceField(Gate.State.values, required=False)


class OverrideSerializer(serializers.Serializer[Any]):
    created_at = serializers.DateTimeField()
    author = serializers.CharField()
    answer = serializers.ChoiceField(Override.Answer.values)
    step = serializers.IntegerField(allow_null=True)
    reason = serializers.CharField()


class HoldSerializer(serializers.Serializer[Any]):
    held = serializers.BooleanField(help_text="At a gate.")
    halted = serializers.BooleanField(help_text="By a freeze, or because the environment is retired.")
    stopped = serializers.BooleanField()
    exempt = serializers.BooleanField()
    seen = serializers.CharField(help_text="Send this back, to override exactly what you read.")
    overrides = OverrideSerializer(many=True)


class NewOverrideSerializer(Input):
    answer = serializers.ChoiceField(Override.Answer.choices)
    reason = serializers.CharField(max_length=actions.LONGEST_REASON, help_text="Reports print it.")
    seen = serializers.CharField(max_length=10_000, help_text="From the run's `hold/`.")


class Policy(APIView):
    @extend_schema(responses=CurrentPolicySerializer)
    def get(self, request: Request, slug: str) -> Response:
        """When the environment's runs are held for review."""
        policy = current_policies().filter(environment=environment_of(request, slug)).first()
        return Response(CurrentPolicySerializer({"policy": policy}).data)

    @extend_schema(request=GatePolicySerializer, responses=CurrentPolicySerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replace it, from each run's next boundary. What is left out takes its default."""
        environment = environment_of(request, slug)
        settings = body_in(request, GatePolicySerializer)
        policy = actions.set_policy(actor=owner_of(request), environment=environment, **settings)
        return Response(CurrentPolicySerializer({"policy": policy}).data)


class Gates(APIView):
    @extend_schema(parameters=[GateQuery], responses=page_of(GateSerializer))
    def get(self, request: Request, public_id: UUID) -> Response:
        """The run's gates, with their counts."""
        gates = part_of(request, public_id).gates.select_related("audit")
        return page(request, gates, GateSerializer, query_in(request, GateQuery))


class Hold(APIView):
    @extend_schema(responses=HoldSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """Whether the run is held or stopped in this environment, and its overrides."""
        return _hold(part_of(request, public_id))


class NewOverride(APIView):
    @extend_schema(request=NewOverrideSerializer, responses=HoldSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Release the run or stop it. A release is refused if the gates have changed since you read them."""
        part = part_of(request, public_id)
        actions.override(actor=owner_of(request), part=part, **body_in(request, NewOverrideSerializer))
        return _hold(part)


def _hold(part: RunPart) -> Response:
    seen = actions.standing_of(part)  # First, so that it never vouches for more than is shown.
    watch = Watch.objects.filter(part=part).first() or Watch()
    shown = {
        "held": waiting_gates().filter(part=part).exists(),
        "halted": is_halted(part),
        "stopped": watch.stopped,
        "exempt": watch.exempt,
        "seen": seen,
        "overrides": part.gate_overrides.select_related("author"),
    }
    return Response(HoldSerializer(shown).data)
