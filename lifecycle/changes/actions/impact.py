"""Telling researchers what a scope's change touches, and sending that back for review."""

from collections.abc import Collection
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from lifecycle.changes.impact import cases_behind
from reviews.actions.cases import dispute, lock_cases
from reviews.models import Escalation
from scopes.actions.rules import lock_environment
from scopes.models import Environment, ScopeVersion
from scopes.people import researchers_of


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
