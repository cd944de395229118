"""A researcher's side of the lifecycle."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lifecycle.stages import actions
from lifecycle.stages.access import signable_by
from lifecycle.stages.freezes import standing_of
from lifecycle.stages.models import StageChange
from lifecycle.stages.needs import needs_of
from lifecycle.stages.signatures import SIGNATURES
from scopes.api.calls import environment_of, owner_of, token_of
from scopes.api.inputs import Input, body_in
from scopes.models import Environment, Stage

LONGEST_NOTE = 20_000
NEEDS_A_WIDE_TOKEN = "The portfolio review compares environments, so it takes a token for all of them."


class NeedSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    met = serializers.BooleanField(source="is_met")


class StageChangeSerializer(serializers.Serializer[Any]):
    created_at = serializers.DateTimeField()
    kind = serializers.ChoiceField(StageChange.Kind.values)
    stage = serializers.ChoiceField(Stage.values, help_text="Afterwards.")
    version = serializers.IntegerField(source="version.number")
    by = serializers.CharField(source="actor", allow_null=True, help_text="Null: the platform.")
    note = serializers.SerializerMethodField()
    single_person_mode = serializers.BooleanField()

    def get_note(self, change: StageChange) -> str:
        return "" if _is_beyond(self.context["request"], change.left) else change.note


class LifecycleSerializer(serializers.Serializer[Any]):
    stage = serializers.ChoiceField(Stage.values)
    version = serializers.IntegerField(help_text="Of the design.")
    cleared = serializers.BooleanField()
    needs = NeedSerializer(many=True, help_text="Before the open step can be signed.")
    may_sign = serializers.BooleanField(help_text="Whether you may, once its needs are met.")
    seen = serializers.CharField(help_text="While frozen: send this back, to lift exactly the reasons that you read.")
    history = StageChangeSerializer(many=True)


class StepSignatureSerializer(Input):
    step = serializers.ChoiceField([str(step) for step in SIGNATURES], help_text="The `stage` that you read.")
    version = serializers.IntegerField(min_value=1, max_value=2**31 - 1, help_text="The `version` that you read.")
    statement = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_NOTE)


class ReasonSerializer(Input):
    reason = serializers.CharField(max_length=LONGEST_NOTE)


class LiftSerializer(ReasonSerializer):
    seen = serializers.CharField(max_length=100, help_text="From the lifecycle, as you read it.")


takes_a_reason = extend_schema(request=ReasonSerializer, responses=LifecycleSerializer)


class Lifecycle(APIView):
    @extend_schema(responses=LifecycleSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The environment's stage, what the open step needs, and its history."""
        return _shown(request, environment_of(request, slug))


class StepSignature(APIView):
    @extend_schema(request=StepSignatureSerializer, responses=LifecycleSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Sign the open step. Nobody approves their own work outside single-person mode."""
        environment = environment_of(request, slug)
        given = body_in(request, StepSignatureSerializer)
        if _is_beyond(request, given["step"]):
            raise ValidationError(NEEDS_A_WIDE_TOKEN)
        actions.sign(actor=owner_of(request), environment=environment, **given)
        return _shown(request, environment)


class SendBack(APIView):
    @takes_a_reason
    def post(self, request: Request, slug: str) -> Response:
        """Refuse the step that waits for your review, which returns it to design."""
        return _change(request, slug, actions.send_back)


class Freeze(APIView):
    @takes_a_reason
    def post(self, request: Request, slug: str) -> Response:
        """Withdraw its clearance until a fix has passed every step."""
        return _change(request, slug, actions.freeze)


class LiftFreeze(APIView):
    @extend_schema(request=LiftSerializer, responses=LifecycleSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Declare the freeze unfounded."""
        return _change(request, slug, actions.lift_freeze, LiftSerializer)


class Retire(APIView):
    @takes_a_reason
    def post(self, request: Request, slug: str) -> Response:
        """Take it out of training."""
        return _change(request, slug, actions.retire)


def _is_beyond(request: Request, step: str) -> bool:
    """What is said in the portfolio review may name other environments."""
    return step == Stage.PORTFOLIO and not token_of(request).all_environments


def _change(
    request: Request, slug: str, action: Callable[..., None], shape: type[Input] = ReasonSerializer
) -> Response:
    environment = environment_of(request, slug)
    action(owner_of(request), environment, **body_in(request, shape))
    return _shown(request, environment)


def _shown(request: Request, environment: Environment) -> Response:
    environment.refresh_from_db()
    stage = environment.stage
    is_open = stage in SIGNATURES and not _is_beyond(request, stage)
    shown = {
        "stage": stage,
        "version": environment.current_version().number,
        "cleared": environment.is_cleared,
        "needs": needs_of(environment, stage) if is_open else [],
        "may_sign": is_open and signable_by(owner_of(request)).contains(environment),
        "seen": standing_of(environment),
        "history": environment.stage_changes.select_related("actor", "version"),
    }
    return Response(LifecycleSerializer(shown, context={"request": request}).data)
