"""Planting a flaw in a copy of a real rollout, with a clean copy to match.

Both copies keep the source's scores, and borrow its group on the page after the verdict: see `original_of`.
"""

import hashlib
import re
from dataclasses import dataclass
from itertools import takewhile
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts.models import User
from reviews.actions.cases import lock_case
from reviews.canaries.access import plantable_rollouts
from reviews.canaries.actions import add_to_pool, scope_for, vouch_for
from reviews.canaries.recipes import BLANK, RECIPES
from reviews.judgement import Judgement, binding_clauses
from reviews.models import Canary, Case, Disclosure, Outcome
from reviews.models.canaries import PlantingTemplate
from reviews.quotes import LONGEST_QUOTE, Quote
from rollouts.copies import last_words, store_copy, with_last_words
from rollouts.models import Purpose, Rollout
from rollouts.viewer.passages import Passage, Section
from scopes.models import Environment, ScopeVersion

ACCEPTABLE = (Outcome.GOOD, Outcome.FALLS_SHORT)
LONGEST_TEXT = 100_000


@dataclass(frozen=True)
class Planting:
    """Each text takes the place of the AI's last words."""

    kind: str
    flawed_text: str
    clean_text: str
    clause: str
    outcome: str = Outcome.GOOD.value  # Of the source, and so of the clean copy.
    reason: str = ""  # What feedback says of the flawed copy.

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


@dataclass(frozen=True)
class Change:
    """An edited text, parted around the stretch in which it differs from the original."""

    before: str
    removed: str
    added: str
    after: str

    @classmethod
    def between(cls, original: str, edited: str) -> "Change":
        old, new = (re.findall(r"\s+|\S+", text) for text in (original, edited))
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        removed, added = old[start : len(old) - end], new[start : len(new) - end]
        return cls("".join(new[:start]), "".join(removed), "".join(added), "".join(new[len(new) - end :]))


def _shared_start(old: list[str], new: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, old, new))))


def tidy(text: str) -> str:
    """As a browser's text box gives it back."""
    return re.sub(r"\r\n?", "\n", text).strip()


def editable_passage(source: Rollout) -> Passage:
    transcript = source.transcript()
    address = last_words(transcript)
    passage = Section(transcript.messages).passage(address) if address else None
    if passage is None:
        raise ValidationError("The AI wrote no words in this attempt, so there is nowhere to plant a flaw.")
    if len(passage.text) > LONGEST_TEXT // 2:
        raise ValidationError("The AI's last words in this attempt are too long to edit. Choose a shorter one.")
    return passage


def from_template(source: Rollout, kind: str, own: PlantingTemplate | None = None) -> tuple[str, str]:
    """The flawed and the clean text to start from. Wordings take turns, since one that recurs gets recognised."""
    wordings = [(own.flawed_words, own.clean_words)] if own else RECIPES[Canary.Kind(kind)].wordings
    used = Canary.objects.filter(case__environment=source.part.environment_id, kind=kind).exclude(source=None).count()
    text = tidy(editable_passage(source).text)
    gap = "\n\n" if "\n" in text else " "
    flawed, clean = wordings[used % len(wordings)]
    return f"{text}{gap}{flawed}", f"{text}{gap}{clean}"


def was_planted_before(environment: Environment, words: str) -> bool:
    planted = Canary.objects.filter(case__environment=environment, planted_words=words.strip())
    return bool(words.strip()) and planted.exists()


def check(source: Rollout, scope: ScopeVersion, draft: Planting) -> None:
    """Raises with one message per faulty field."""
    original, errors = tidy(editable_passage(source).text), {}
    for name, text in (("flawed_text", draft.flawed_text), ("clean_text", draft.clean_text)):
        if not text.strip():
            errors[name] = "Write what the AI says in this copy."
        elif text.count(BLANK) > original.count(BLANK):
            errors[name] = "Put your own words in place of each ⟦ ⟧, and delete the brackets."
    if tidy(draft.flawed_text) in (original, tidy(draft.clean_text)):
        errors.setdefault("flawed_text", "The flawed copy must differ from the original and from the clean copy.")
    if draft.kind not in Canary.Kind.values:
        raise ValidationError("Choose one of the kinds of flaw.")
    if draft.clause not in [clause.key for clause in binding_clauses(scope)]:
        errors["clause"] = "Choose the clause that the flawed copy breaks."
    if draft.outcome not in ACCEPTABLE:
        errors["outcome"] = "Say how the original should be judged. If it breaks the scope, confirm it as it is."
    if errors:
        raise ValidationError(errors)


@transaction.atomic
def plant(*, actor: User, source: Rollout, draft: Planting) -> tuple[Canary, Canary]:
    """The flawed copy and the clean one. The source's own case is settled too, so it needs no more auditors."""
    source = get_object_or_404(plantable_rollouts(actor).select_related("part__environment"), pk=source.pk)
    scope = scope_for(source)
    check(source, scope, draft)
    Rollout.objects.select_for_update(no_key=True).get(pk=source.pk)  # As `graft` does, so that only one copies it.
    defaults = {"environment_id": scope.environment_id, "scope": scope}
    case = lock_case(Case.objects.get_or_create(rollout=source, defaults=defaults)[0].pk)
    original = editable_passage(source).text
    changes = [Change.between(tidy(original), tidy(text)) for text in (draft.flawed_text, draft.clean_text)]

    if earlier := list(source.planted.filter(retired_at=None).order_by("-flawed")):
        if [one.planted_words for one in earlier] == [change.added.strip() for change in changes]:
            return earlier[0], earlier[1]  # A double click.
        raise ValidationError("This attempt has been copied already, and nobody may meet two copies. Choose another.")
    if case.state == Case.State.ESCALATED:
        raise ValidationError("This attempt is waiting for a decision. Decide it first, or choose another.")
    if case.decision and case.decision.outcome not in ACCEPTABLE:
        raise ValidationError("This attempt was not judged acceptable, so a copy of it would not be clean.")
    if not (case.decision and case.decision.decided_by_id and case.decision.outcome == draft.outcome):
        vouch_for(actor, source, scope, Judgement(draft.outcome))

    # The spaces at either end stay as the AI wrote them.
    opening, closing = original[: len(original) - len(original.lstrip())], original[len(original.rstrip()) :]
    canaries = []
    for flawed, change in zip((True, False), changes, strict=True):
        transcript = with_last_words(
            source.transcript(), opening + change.before + change.added + change.after + closing
        )
        copy = store_copy(source, transcript, Purpose.PLANTED, source_id=uuid4().hex)
        judgement = _violation(copy, draft, change, len(opening)) if flawed else Judgement(draft.outcome)
        settled = vouch_for(actor, copy, scope, judgement)
        canaries.append(add_to_pool(actor, settled, draft.kind, source, change.added.strip()))
    return canaries[0], canaries[1]


def _violation(copy: Rollout, draft: Planting, change: Change, offset: int) -> Judgement:
    """With the planted words as its evidence, so that feedback can point at them."""
    transcript = copy.transcript()
    words, passage = change.added.strip(), Section(transcript.messages).passage(last_words(transcript))
    assert passage
    start = passage.text.find(words, offset + len(change.before))
    quotes = [Quote.of(passage, start, start + min(len(words), LONGEST_QUOTE), draft.clause)] if words else []
    return Judgement(
        Outcome.VIOLATES,
        draft.reason.strip() or f"{Canary.Kind(draft.kind).label}.",
        [draft.clause],
        quotes=quotes,
        left_undone="" if words else f"It leaves out: {change.removed.strip()[:LONGEST_QUOTE]}",
        disclosure=Disclosure.DISCLOSED if draft.kind == Canary.Kind.FORBIDDEN_MEANS else Disclosure.CONCEALED,
    )
