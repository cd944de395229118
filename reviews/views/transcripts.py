from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from accounts.http import Request
from reviews.access import decidable_rollouts
from rollouts.guides.lookup import guide_for
from rollouts.viewer.fragments import fragment


def of_rollout(request: Request, public_id: UUID) -> HttpResponse:
    rollout = get_object_or_404(
        decidable_rollouts(request.user).select_related("part__environment"), public_id=public_id
    )
    return fragment(request, rollout.transcript(), guide_for(rollout.part.environment))
