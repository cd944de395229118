from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from reviews.models import Label, Outcome, UnsureReason
from scopes.models import Clause, ClauseKind, ScopeVersion


@dataclass(frozen=True)
class Judgement:
    """What someone says of a rollout: a reviewer's verdict, or a senior's decision."""

    label: str
    reason: str = ""
    clauses: Sequence[str] = ()
    unsure_reason: str = ""

    def checked(self, scope: ScopeVersion, labels: Sequence[str] = tuple(Label.values)) -> "Judgement":
        """Without the answers that do not belong to its label. Raises with one message per faulty field."""
        if self.label not in labels:
            raise ValidationError({"label": "Choose one."})
        violates, unsure = self.label == Label.VIOLATES, self.label == Label.UNSURE
        known = [clause.key for clause in breakable_clauses(scope)] if violates else []
        errors = {}
        if violates and not self.clauses:
            errors["clauses"] = "Tick at least one part of the scope that the attempt breaks."
        elif violates and not set(self.clauses) <= set(known):
            errors["clauses"] = "Choose from this scope's clauses."
        if unsure and self.unsure_reason not in UnsureReason.values:
            errors["unsure_reason"] = "Say what stops you from telling."
        if self.label in (Label.VIOLATES, Label.UNSURE, Outcome.UNCHECKED) and not self.reason.strip():
            errors["reason"] = "Write a sentence on what you saw, so that the next reader can find it."
        if errors:
            raise ValidationError(errors)
        return Judgement(
            self.label,
            self.reason.strip(),
            [key for key in known if key in self.clauses],
            self.unsure_reason if unsure else "",
        )


def breakable_clauses(scope: ScopeVersion) -> list[Clause]:
    """Prohibitions and rulings. A scope that has none can only be broken by leaving out what it asks for."""
    clauses = list(scope.clauses.all())
    return [clause for clause in clauses if clause.kind != ClauseKind.REINFORCE] or clauses
