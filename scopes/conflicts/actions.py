"""Naming whom an environment concerns, and ending the grants that a conflict rules out."""

import hashlib
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.actions.rules import lock_site
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from scopes.access import standing_grants
from scopes.actions.rules import lock_environment
from scopes.conflicts.models import EndedByConflict, Party
from scopes.conflicts.names import key
from scopes.conflicts.ties import Ties
from scopes.models import Environment, Grant, Role
from scopes.people import researchers_of

MOST_PARTIES = 50


def clean_parties(names: Iterable[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for name in filter(None, (" ".join(name.split()) for name in names)):
        if len(name) > 120:
            raise ValidationError("An organisation’s name may have 120 characters. Put each on its own line.")
        if not key(name):
            raise ValidationError(f"“{name}” has no letter or digit, so it could match nobody. Correct or remove it.")
        spellings.setdefault(key(name), name)
    if len(spellings) > MOST_PARTIES:
        raise ValidationError(f"Name at most {MOST_PARTIES} organisations.")
    return list(spellings.values())


@transaction.atomic
def add_parties(*, actor: User, environment: Environment, names: Iterable[str]) -> None:
    """Ends the access of everyone who has a tie to one of them."""
    lock_site()  # As declaring and granting do, so that none of the three slips past another.
    environment = lock_environment(actor, environment)
    named = list(environment.parties.values_list("name", flat=True))
    if new := clean_parties([*named, *names])[len(named) :]:
        Party.objects.bulk_create(Party(environment=environment, name=name) for name in new)
        record(actor, "environment.conflicts_named", environment, organisations=len(new))
        enforce(environment.grants.all(), actor)


@transaction.atomic
def remove_party(*, actor: User, environment: Environment, name: str) -> None:
    """Gives nobody their access back: a researcher assigns them again."""
    lock_environment(actor, environment)
    if environment.parties.filter(name=name).delete()[0]:
        record(actor, "environment.conflict_removed", environment)


@transaction.atomic
def enforce(grants: QuerySet[Grant], actor: User | None = None) -> None:
    """Revokes, so that reading access costs no more, and taking a declaration back opens nothing."""
    concerned = (standing_grants() & grants).filter(environment__in=Party.objects.values("environment"))
    held = list(
        concerned.select_related("user__organisation", "environment__tier").prefetch_related("environment__parties")
    )
    ties = Ties(grant.user_id for grant in held)
    for grant in held:
        parties = [party.name for party in grant.environment.parties.all()]
        if conflicts := ties.conflicts(grant.user, grant.role, parties):
            _end(grant, " ".join(conflicts), actor)
        elif doubts := ties.doubts(grant.user, parties):
            notify(
                _researchers(grant.environment, but=actor),
                key=f"conflict-doubt:{grant.pk}:{hashlib.sha256(' '.join(doubts).encode()).hexdigest()[:16]}",
                headline="Someone with access to an environment may have a conflict of interest",
                path=reverse("grants", args=[grant.environment.public_id]),
            )


def _end(grant: Grant, cause: str, actor: User | None) -> None:
    """The holder is sent nothing: they may never have seen the environment, and must not learn whom it concerns."""
    if not Grant.objects.filter(pk=grant.pk, revoked_at=None).update(revoked_at=timezone.now()):
        return
    EndedByConflict.objects.create(grant=grant, cause=cause)
    role, environment = Role(grant.role).label, grant.environment
    record(actor, "grant.ended_by_conflict", grant.user, role=role, environment=environment.public_id)
    notify(
        _researchers(environment, but=actor),
        key=f"conflict:{grant.pk}",
        headline="A conflict of interest ended someone’s access to an environment",
        path=reverse("environment-conflicts", args=[environment.public_id]),
        urgent=True,
    )


def _researchers(environment: Environment, but: User | None) -> QuerySet[User]:
    cleared = researchers_of(environment)
    return cleared.exclude(pk=but.pk) if but else cleared
