from typing import Any

import msgspec
from rest_framework import serializers

from rollouts.browse import FLAG_STATES
from rollouts.formats import messages
from rollouts.models import Rollout, Split
from rollouts.monitoring.models import Monitor
from rollouts.monitors.registry import BUILT_IN
from scopes.api.inputs import Input
from scopes.api.pages import PageQuery
from scopes.models import Environment

LARGEST_BATCH = 10_000
FLAG_HELP = f"Give {', '.join(FLAG_STATES)} or a monitor's key."


class EnvironmentSerializer(serializers.ModelSerializer[Environment]):
    class Meta:
        model = Environment
        fields = ["public_id", "slug", "name"]


class RunSerializer(serializers.Serializer[Any]):
    """One run's rollouts in one environment."""

    public_id = serializers.UUIDField()
    run = serializers.CharField(source="run.name")
    environment = serializers.CharField(source="environment.slug")
    synthetic = serializers.BooleanField(source="run.is_synthetic")
    rollouts = serializers.IntegerField(source="total")
    scored = serializers.IntegerField()
    mean_reward = serializers.FloatField(allow_null=True)
    first_step = serializers.IntegerField(allow_null=True)
    last_step = serializers.IntegerField(allow_null=True)


class RolloutSerializer(serializers.ModelSerializer[Rollout]):
    id = serializers.CharField(source="source_id", help_text="As the trainer gave it.")
    run = serializers.CharField(source="part.run.name")
    environment = serializers.CharField(source="part.environment.slug")
    scores = serializers.DictField(child=serializers.FloatField(allow_null=True))

    class Meta:
        model = Rollout
        fields = [
            *("public_id", "id", "run", "environment", "split", "step", "group"),
            *("reward", "advantage", "scores", "tokens", "tokens_estimated", "tool_calls", "tools"),
        ]


class TranscriptSerializer(RolloutSerializer):
    messages = serializers.ListField(child=serializers.DictField(), read_only=True)
    error = serializers.CharField(read_only=True)
    reference = serializers.CharField(read_only=True)
    explanation = serializers.CharField(read_only=True)
    metadata = serializers.DictField(read_only=True)

    class Meta(RolloutSerializer.Meta):
        fields = [*RolloutSerializer.Meta.fields, "messages", "error", "reference", "explanation", "metadata"]

    def to_representation(self, instance: Rollout) -> dict[str, Any]:
        transcript = instance.transcript()
        written = {**msgspec.structs.asdict(transcript), "messages": list(map(messages.write, transcript.messages))}
        return {**RolloutSerializer(instance).data, **written}


class RunQuery(PageQuery):
    environment = serializers.CharField(source="environment__slug", required=False)
    run = serializers.CharField(source="run__name", required=False)


class FilterSerializer(PageQuery):
    environment = serializers.CharField(required=False, help_text="Its short name.")
    run = serializers.CharField(required=False)
    split = serializers.ChoiceField(Split.values, required=False)
    step_from = serializers.IntegerField(required=False, min_value=-(2**63), max_value=2**63 - 1)
    step_to = serializers.IntegerField(required=False, min_value=-(2**63), max_value=2**63 - 1)
    reward_from = serializers.FloatField(required=False)
    reward_to = serializers.FloatField(required=False)
    advantage_from = serializers.FloatField(required=False)
    advantage_to = serializers.FloatField(required=False)
    group = serializers.CharField(required=False)
    tool = serializers.CharField(required=False)
    flag = serializers.RegexField(
        f"^({'|'.join([*FLAG_STATES, *BUILT_IN, Monitor.LANGUAGE_MODEL_KEY, Monitor.ADDED_KEY])})$",
        required=False,
        help_text=FLAG_HELP,
        error_messages={"invalid": FLAG_HELP},
    )
    text = serializers.CharField(required=False, max_length=500, help_text="Anywhere in the transcript, in any case.")


class BatchSerializer(Input):
    environment = serializers.CharField(help_text="Its short name.")
    run = serializers.CharField(max_length=200, help_text="Created if it is new.")
    rollouts = serializers.ListField(max_length=LARGEST_BATCH, help_text="In the native format.")


class ProblemSerializer(serializers.Serializer[Any]):
    index = serializers.IntegerField(allow_null=True, help_text="In `rollouts`, from 0.")
    message = serializers.CharField()


class ReceiptSerializer(serializers.Serializer[Any]):
    rollouts = serializers.IntegerField(help_text="How many were read.")
    added = serializers.IntegerField(help_text="How many of those were new.")
    problems = ProblemSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField(), help_text="What to check in those that were read.")
