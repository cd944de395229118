"""What a scope's changes touch. For researchers only."""

import re

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from lifecycle.changes.wording import PURPOSE, Change, Wording, compare
from reviews.canaries.access import IN_POOL, canaries_for
from reviews.canaries.doubts import outdated_canaries
from reviews.models import Canary, Case, Outcome
from rollouts.models import RunPart
from scopes.models import ClauseKind, Environment, ScopeVersion


def changes_since(environment: Environment, wording: Wording) -> dict[ScopeVersion, list[Change]]:
    """For each version that reads otherwise, newest first."""
    versions = environment.scopes.prefetch_related("clauses").order_by("-number")
    return {scope: changes for scope in versions if (changes := compare(Wording.of_scope(scope), wording))}


def touched_cases(environment: Environment, since: dict[ScopeVersion, list[Change]]) -> QuerySet[Case]:
    """Settled cases whose outcome may not hold. A canary in the pool gets its own second look instead."""
    touched = Q(pk__in=[])
    for scope, changes in since.items():
        for change in changes:
            touched |= Q(decision__scope=scope) & _resting_on(change)
    return environment.cases.filter(
        touched,
        ~Exists(Canary.objects.filter(IN_POOL, case=OuterRef("pk"))),
        state=Case.State.SETTLED,
        rollout__part__in=RunPart.objects.all(),
    )


def _resting_on(change: Change) -> Q:
    """A violation rests on what it cites and on the edge cases that may excuse it; any other outcome on all else."""
    acceptable = Q(decision__outcome__in=[Outcome.GOOD, Outcome.FALLS_SHORT])
    violates = Q(decision__outcome=Outcome.VIOLATES)
    if change.key == PURPOSE:
        return acceptable | violates
    if change.kind == ClauseKind.RULING:
        named = [re.findall(r"\b[RN]\d+\b", text) for text in (change.before, change.after) if text]
        if not all(named):
            return acceptable | violates
        return acceptable | (violates & Q(decision__clauses__overlap=sum(named, [change.key])))
    citing = violates & Q(decision__clauses__contains=[change.key])
    return citing if change.kind == ClauseKind.NEVER and not change.after else citing | acceptable


def cases_behind(scope: ScopeVersion) -> QuerySet[Case]:
    return touched_cases(scope.environment, changes_since(scope.environment, Wording.of_scope(scope)))


def touched_canaries(user: User, environment: Environment) -> QuerySet[Canary]:
    """Those that the sweep has held for a change, and those that it is about to."""
    due = [canary.pk for canary in outdated_canaries() if canary.case.environment_id == environment.pk]
    held = Q(held_at__isnull=False, hold_reason=Canary.Hold.SCOPE_CHANGED, retired_at=None)
    return canaries_for(user).filter(held | Q(pk__in=due), case__environment=environment)
