"""What a scope's changes touch, and sending it back for review. For researchers only."""

import re
from collections.abc import Collection
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from lifecycle.changes.wording import PURPOSE, Change, Wording, compare
from reviews.actions.cases import dispute, lock_cases
from reviews.canaries.access import IN_POOL, canaries_for
from reviews.canaries.doubts import outdated_canaries
from reviews.models import Canary, Case, Escalation, Outcome
from rollouts.models import RunPart
from scopes.actions.rules import lock_environment
from scopes.models import ClauseKind, Environment, ScopeVersion
from scopes.people import researchers_of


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


def tell_of_touched_cases(scope: ScopeVersion) -> None:
    if cases_behind(scope).exists():
        notify(
            researchers_of(scope.environment),
            key=f"scope-impact:{scope.pk}",
            headline="A scope change touches verdicts that were already given.",
            path=reverse("scope-impact", args=[scope.environment.public_id]),
        )


@transaction.atomic
def review_again(*, actor: User, environment: Environment, version: int, only: Collection[UUID] | None = None) -> int:
    """Sends touched cases up, to be decided under `version`. Their verdicts and decisions stay as they were given."""
    environment = lock_environment(actor, environment)
    scope = environment.current_scope()
    if scope is None or scope.number != version:
        raise ValidationError("The scope changed while you were reading. Check the list again.")
    touched = cases_behind(scope)
    if only is not None:
        if not only:
            raise ValidationError("Tick the cases that should be reviewed again.")
        touched = touched.filter(public_id__in=only)
    locked = list(lock_cases(touched).values_list("pk", flat=True))
    cases = list(touched.filter(pk__in=locked).select_related("decision"))  # As they stand, now that they are locked.
    for case in cases:
        case.scope = scope
        case.save(update_fields=["scope"])
        dispute(case, Escalation.Reason.SCOPE_CHANGED, by=actor)
    if cases:
        record(actor, "scope.reapplied", environment, version=scope.number, cases=len(cases))
    return len(cases)
