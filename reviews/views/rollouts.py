from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.http import Request
from reviews.models import Case
from reviews.pages import opinions_on, score_of
from rollouts.access import rollouts_for
from rollouts.viewer import view_of


def rollout(request: Request, public_id: UUID) -> HttpResponse:
    """Everything known of one rollout, for researchers and the lead auditor."""
    visible = rollouts_for(request.user).select_related("part__run", "part__environment")
    current = get_object_or_404(visible, public_id=public_id)
    transcript = current.transcript()
    case = Case.objects.filter(rollout=current).select_related("decision__scope").first()
    context = {
        "rollout": current,
        "part": current.part,
        "transcript": view_of(transcript),
        "score": score_of(current, current.part.environment, transcript),
        "case": case,
        "opinions": opinions_on(case) if case else [],
        "escalation": case and case.escalations.filter(closed_at=None).first(),
        "is_canary": case and case.canaries.filter(retired_at=None).exists(),
    }
    return render(request, "reviews/rollout.html", context)
