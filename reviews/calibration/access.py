from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.access import people_for
from accounts.models import User
from reviews.access import assignments_for, overseen_environments
from reviews.models import Assignment, Pause
from reviews.models.calibration import Feedback, FeedbackItem, PauseNote
from scopes.access import live_grants
from scopes.models import SENIOR_ROLES


def measured_people(user: User) -> QuerySet[User]:
    """Never oneself, even inside a total: whoever watched their own count could spot each canary."""
    return people_for(user).exclude(pk=user.pk)


def pauses_to_decide(user: User) -> QuerySet[Pause]:
    return Pause.objects.all() if user.is_admin else Pause.objects.none()


def own_pauses(user: User) -> QuerySet[Pause]:
    return Pause.objects.filter(auditor=user)


def pauses_to_look_at(user: User) -> QuerySet[Pause]:
    return Pause.objects.filter(environment__in=overseen_environments(user)).exclude(auditor=user)


def with_progress(pauses: QuerySet[Pause]) -> QuerySet[Any]:
    """Adds `appealed`, while an appeal awaits its answer, and `advised`, once a senior has looked since any appeal."""

    def latest_is(kinds: Sequence[str], undone_by: str) -> Exists:
        later = PauseNote.objects.filter(pause=OuterRef("pause"), kind=undone_by, pk__gt=OuterRef("pk"))
        return Exists(PauseNote.objects.filter(~Exists(later), pause=OuterRef("pk"), kind__in=kinds))

    appeal, kept = PauseNote.Kind.APPEAL, PauseNote.Kind.KEPT
    return pauses.annotate(appealed=latest_is([appeal], kept), advised=latest_is(PauseNote.ADVICE, appeal))


def pauses_awaiting_advice(user: User) -> QuerySet[Pause]:
    """Researchers are asked only where there is no senior."""
    waiting = with_progress(pauses_to_look_at(user)).filter(advised=False, lifted_at=None)
    seniors = live_grants().filter(~Q(user=OuterRef("auditor")), environment=OuterRef("environment"))
    return waiting.filter(~Exists(seniors.filter(role__in=SENIOR_ROLES))) if user.is_researcher else waiting


def work_behind(pause: Pause) -> QuerySet[Assignment]:
    """What its senior reads: only in the environment that they were asked about."""
    return Assignment.objects.filter(
        auditor=pause.auditor_id,
        case__environment=pause.environment_id or 0,
        finished_at__lte=pause.created_at,
        decisive=False,
    )


def feedback_items_for(user: User) -> QuerySet[FeedbackItem]:
    return FeedbackItem.objects.filter(verdict__assignment__in=assignments_for(user))


def feedback_for(user: User) -> QuerySet[Feedback]:
    return Feedback.objects.filter(pk__in=feedback_items_for(user).values("feedback"))
