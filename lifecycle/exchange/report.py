"""What an import did, or would do."""

import hashlib
from dataclasses import dataclass, field
from difflib import unified_diff
from typing import Any

from django.urls import reverse

from lifecycle.changes.models import Proposal
from lifecycle.changes.wording import Change
from scopes.models import Environment


@dataclass(frozen=True)
class Difference:
    section: str
    name: str
    before: str
    after: str

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    def lines(self) -> list[tuple[str, str]]:
        """Those that changed and their neighbours, each after its mark: +, - or a space."""
        diff = list(unified_diff(self.before.split("\n"), self.after.split("\n"), lineterm="", n=2))[2:]
        lines = [(" ", "…") if line[0] == "@" else (line[0], line[1:]) for line in diff[1:]]
        return [line for line in lines if (self.before or line[0] == "+") and (self.after or line[0] == "-")]


@dataclass
class Report:
    environment: Environment
    created: bool = False
    applied: bool = False
    differences: list[Difference] = field(default_factory=list)
    scope_changes: list[Change] = field(default_factory=list)
    proposal: Proposal | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def changes_anything(self) -> bool:
        return bool(self.created or self.differences or self.scope_changes)

    @property
    def fingerprint(self) -> str:
        """Names the preview that someone read."""
        shown = (self.created, self.differences, self.scope_changes, bool(self.proposal), self.notices)
        return hashlib.sha256(repr(shown).encode()).hexdigest()

    def all_differences(self) -> list[Difference]:
        clauses = [Difference("scope", one.key or "New clause", one.before, one.after) for one in self.scope_changes]
        return self.differences + clauses

    def summary(self) -> str:
        if not self.changes_anything:
            return "Nothing has changed." if self.applied else "Nothing would change."
        if not self.applied:
            return "Nothing is saved yet." + (" The scope's change would need approval." if self.proposal else "")
        if self.proposal:
            return "Imported. The scope stays as it is until its change is approved."
        return f"{self.environment} is created." if self.created else "Imported. Export it again before your next edit."

    def as_data(self) -> dict[str, Any]:
        proposal = self.proposal if self.applied else None
        return {
            "environment": self.environment.slug,
            "applied": self.applied,
            "created": self.created,
            "changes": [vars(one) for one in self.all_differences()],
            "needs_approval": bool(self.proposal),
            "proposal": proposal and str(proposal.public_id),
            "proposal_page": proposal and reverse("scope-proposal", args=[proposal.public_id]),
            "notices": self.notices,
        }
