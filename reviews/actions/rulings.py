"""Rulings on edge cases, which every reviewer of the environment reads beside the clause."""

import re

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from reviews.access import decidable_rollouts
from reviews.models import Ruling, RulingWithdrawal
from reviews.rulings import rulings_kept_by
from rollouts.models import Rollout
from rollouts.viewer.passages import Section
from scopes.models import ScopeVersion

LONGEST_RULING = 400
TELLING_WORDS = 8  # So many of the AI's words in a row would let an auditor recognise the attempt.
ID_OR_LINK = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-|https?://", re.IGNORECASE)


@transaction.atomic
def make_ruling(*, actor: User, rollout: Rollout, scope: ScopeVersion, clause: str, text: str) -> Ruling:
    """`rollout` prompted it. It is not stored: it may be a canary, and the ruling must not give it away."""
    require(decidable_rollouts(actor).filter(pk=rollout.pk, part__environment=scope.environment_id).exists())
    return add_ruling(actor, scope, clause, text, prompted_by=rollout)


def add_ruling(actor: User, scope: ScopeVersion, clause: str, text: str, *, prompted_by: Rollout | None) -> Ruling:
    """For actions that have checked the actor's right to rule."""
    text = " ".join(text.split())
    if not scope.clauses.filter(key=clause).exists():
        raise ValidationError({"ruling_clause": "Choose the clause that the ruling explains."})
    if not 0 < len(text) <= LONGEST_RULING:
        raise ValidationError({"ruling": f"Write the ruling in at most {LONGEST_RULING} characters."})
    if ID_OR_LINK.search(text) or (prompted_by and _repeats(text, prompted_by)):
        raise ValidationError({"ruling": "Keep it general: leave out links, ids and this attempt's own words."})
    same = {"environment_id": scope.environment_id, "clause": clause, "text": text}
    if standing := Ruling.objects.filter(**same, withdrawal=None).first():
        return standing
    ruling = Ruling.objects.create(**same, author=actor)
    record(actor, "ruling.made", ruling)
    return ruling


@transaction.atomic
def withdraw_ruling(*, actor: User, ruling: Ruling) -> None:
    ruling = get_object_or_404(rulings_kept_by(actor), pk=ruling.pk)
    if RulingWithdrawal.objects.get_or_create(ruling=ruling, defaults={"author": actor})[1]:
        record(actor, "ruling.withdrawn", ruling)


def _repeats(text: str, rollout: Rollout) -> bool:
    words = _words(text)
    runs = [" ".join(words[first : first + TELLING_WORDS]) for first in range(len(words) - TELLING_WORDS + 1)]
    passages = Section(rollout.transcript().messages).passages()
    said = (" ".join(_words(passage.text)) for passage in passages if passage.role == "assistant")
    return any(run in one for one in said for run in runs)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
