"""The runs and rollouts that a researcher's token opens."""

from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from rollouts.models import Rollout, RunPart
from scopes.api.calls import researchers_environments


def readable_parts(request: Request) -> QuerySet[RunPart]:
    return RunPart.objects.filter(environment__in=researchers_environments(request))


def part_of(request: Request, public_id: UUID) -> RunPart:
    return get_object_or_404(readable_parts(request).select_related("run", "environment"), public_id=public_id)


def rollout_of(request: Request, public_id: UUID) -> Rollout:
    rollouts = Rollout.objects.filter(part__in=readable_parts(request))
    return get_object_or_404(rollouts.select_related("part__run", "part__environment"), public_id=public_id)
