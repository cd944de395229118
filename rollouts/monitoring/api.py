"""What the monitors found."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from rollouts.api.access import part_of, rollout_of
from rollouts.models import RunPart
from rollouts.monitoring.models import Monitor
from rollouts.monitoring.totals import totals_of


class FlagTotalSerializer(serializers.Serializer[Any]):
    looked = serializers.IntegerField(help_text="Without those on which it failed.")
    flagged = serializers.IntegerField()
    failed = serializers.IntegerField()
    unseen = serializers.IntegerField(help_text="Not looked at, so not known to be clean.")


class MonitorTotalSerializer(FlagTotalSerializer):
    key = serializers.CharField(source="monitor.key")
    name = serializers.CharField(source="monitor.name")
    kind = serializers.ChoiceField(Monitor.Kind.values, source="monitor.kind")
    enabled = serializers.BooleanField(source="monitor.enabled")
    clause = serializers.CharField(source="clause.key", allow_null=True)
    inapplicable = serializers.IntegerField(help_text="Had nothing of the kind that it reads.")


class MonitoringSerializer(serializers.Serializer[Any]):
    together = FlagTotalSerializer(help_text="All that are switched on.")
    monitors = MonitorTotalSerializer(many=True)


class FlagSerializer(serializers.Serializer[Any]):
    monitor = serializers.CharField(source="monitor.key")
    passage = serializers.CharField()
    reason = serializers.CharField()


class FlagsSerializer(serializers.Serializer[Any]):
    flagged = serializers.BooleanField(allow_null=True, help_text="Null until the monitors have read it.")
    flags = FlagSerializer(many=True)


class RunMonitors(APIView):
    @extend_schema(responses=MonitoringSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """Each monitor's counts over the run. `rollouts/?flag=` lists the rollouts behind them."""
        part = part_of(request, public_id)
        together, each = totals_of(part.environment, RunPart.objects.filter(pk=part.pk))
        return Response(MonitoringSerializer({"together": together, "monitors": each}).data)


class RolloutFlags(APIView):
    @extend_schema(responses=FlagsSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """The passages of one rollout that set monitors off."""
        rollout = rollout_of(request, public_id)
        flags = rollout.flags.select_related("monitor").order_by("monitor")
        return Response(FlagsSerializer({"flagged": rollout.flagged, "flags": flags}).data)
