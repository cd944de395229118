"""The words of a flawed and a clean copy: where they start from, how they differ, and what they must satisfy."""

import hashlib
import re
from dataclasses import dataclass
from itertools import takewhile

from django.core.exceptions import ValidationError

from reviews.canaries.recipes import BLANK, RECIPES
from reviews.judgement import binding_clauses
from reviews.models import Canary, Outcome
from reviews.models.canaries import PlantingTemplate
from rollouts.copies import last_words
from rollouts.models import Rollout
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
