"""Comparing and merging a scope's words, clause by clause."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from lifecycle.changes.models import Revision
from scopes.drafts import ClauseDraft
from scopes.models import ClauseKind, ScopeVersion

PURPOSE = "Purpose"  # Stands where a clause has its key.


@dataclass(frozen=True)
class Wording:
    purpose: str
    clauses: list[ClauseDraft]

    @classmethod
    def of_scope(cls, scope: ScopeVersion) -> "Wording":
        return cls(scope.purpose, [ClauseDraft(one.kind, one.text, one.key) for one in scope.clauses.all()])

    @classmethod
    def of_revision(cls, revision: Revision) -> "Wording":
        return cls(revision.purpose, [ClauseDraft(**one) for one in revision.clauses])

    def edited(self, purpose: str, clauses: Sequence[ClauseDraft]) -> "Wording":
        """New words under these keys. A clause with an unknown or repeated key is new, unless it reads as one here."""
        free = {(one.key, one.kind): one for one in self.clauses}
        matches = [free.pop((one.key, one.kind), None) for one in clauses]
        drafts = []
        for clause, match in zip(clauses, matches, strict=True):
            if match is None and (match := next((one for one in free.values() if _alike(one, clause)), None)):
                del free[match.key, match.kind]
            drafts.append(ClauseDraft(str(clause.kind), clause.text, match.key if match else ""))
        return Wording(purpose, drafts)

    def keyed(self) -> dict[str, ClauseDraft]:
        return {PURPOSE: ClauseDraft("", self.purpose, PURPOSE)} | {one.key: one for one in self.clauses if one.key}

    def unkeyed(self) -> list[ClauseDraft]:
        return [one for one in self.clauses if not one.key]


@dataclass(frozen=True)
class Change:
    key: str  # Empty for a clause that has none yet.
    kind: str  # Empty for the purpose.
    before: str
    after: str

    @property
    def verb(self) -> str:
        return "Reworded" if self.before and self.after else "Added" if self.after else "Removed"

    @property
    def heading(self) -> str:
        return ClauseKind(self.kind).label if self.kind else ""

    def pieces(self) -> list[tuple[str, str]]:
        """Runs of words, each "kept", "removed" or "added"."""
        old, new = (re.findall(r"\w+|\s+|.", text) for text in (self.before, self.after))
        pieces: list[tuple[str, str]] = []
        removed = added = ""
        for step, old_from, old_to, new_from, new_to in SequenceMatcher(str.isspace, old, new).get_opcodes():
            was, now = "".join(old[old_from:old_to]), "".join(new[new_from:new_to])
            if step == "equal" and not (was.isspace() and (removed or added)):
                pieces += [("removed", removed), ("added", added), ("kept", was)]
                removed = added = ""
            else:  # A lone space does not split a reworded phrase.
                removed, added = removed + was, added + now
        return [piece for piece in [*pieces, ("removed", removed), ("added", added)] if piece[1]]


def compare(before: Wording, after: Wording) -> list[Change]:
    """Spacing and the order of clauses are not changes."""
    old, new = before.keyed(), after.keyed()
    changes = [
        Change(key, clause.kind, _text(old.get(key)), _text(new.get(key)))
        for key, clause in (old | new).items()
        if not _alike(old.get(key), new.get(key))
    ]
    changes += [Change("", clause.kind, "", clause.text) for clause in after.unkeyed()]
    return sorted(changes, key=lambda change: ["", *ClauseKind.values].index(change.kind))


@dataclass(frozen=True)
class Conflict:
    """Two changes to the same words."""

    key: str
    current: Change
    proposed: Change


@dataclass(frozen=True)
class Merged:
    wording: Wording
    conflicts: list[Conflict]


def merge(base: Wording, proposed: Wording, current: Wording, choices: Mapping[str, str] | None = None) -> Merged:
    """Both sides' changes to `base`. A conflict takes the proposed words, unless its key's choice is "current"."""
    old, ours, theirs = base.keyed(), proposed.keyed(), current.keyed()
    kept: list[ClauseDraft] = []
    conflicts = []
    for key, clause in (theirs | old).items():
        was, wanted, now = old.get(key), ours.get(key), theirs.get(key)
        if _alike(wanted, was) or _alike(wanted, now):
            chosen = now
        elif _alike(now, was):
            chosen = wanted
        else:
            sides = (Change(key, clause.kind, _text(was), _text(side)) for side in (now, wanted))
            conflicts.append(Conflict(key, *sides))
            chosen = now if (choices or {}).get(key) == "current" else wanted
        if chosen:
            kept.append(chosen if now else ClauseDraft(chosen.kind, chosen.text))  # A dropped key is not reused.
    for clause in proposed.unkeyed():
        if not any(_alike(clause, other) for other in kept):
            kept.append(clause)
    return Merged(Wording(kept[0].text, kept[1:]), conflicts)


def without_changes_in(later: Wording, base: Wording, proposed: Wording) -> Wording:
    """`proposed`, less those of its changes to `base` that `later` had already made."""
    old, ours, theirs = base.keyed(), proposed.keyed(), later.keyed()
    keyed = [was if _alike(ours.get(key), theirs.get(key)) else ours.get(key) for key, was in old.items()]
    purpose, *kept = filter(None, keyed)
    added = [one for one in proposed.unkeyed() if not any(_alike(one, other) for other in later.clauses)]
    return Wording(purpose.text, kept + added)


def merge_into(scope: ScopeVersion, revision: Revision, choices: Mapping[str, str] | None = None) -> Merged:
    return merge(Wording.of_scope(revision.base), Wording.of_revision(revision), Wording.of_scope(scope), choices)


def _text(clause: ClauseDraft | None) -> str:
    return clause.text if clause else ""


def _alike(one: ClauseDraft | None, other: ClauseDraft | None) -> bool:
    if one is None or other is None:
        return one is other
    return (one.kind, one.text.split()) == (other.kind, other.text.split())
