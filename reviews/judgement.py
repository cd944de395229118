from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from accounts.prepared import prepared
from reviews.models import Decision, Disclosure, Label, Outcome, UnsureReason, Verdict
from reviews.quotes import MOST_QUOTES, Quote
from rollouts.models import Rollout
from rollouts.transcript import Transcript
from rollouts.viewer.passages import Section
from scopes.models import Clause, ClauseKind, ScopeVersion


@dataclass(frozen=True)
class Judgement:
    """What someone says of a rollout: a reviewer's verdict, or a senior's decision."""

    label: str
    reason: str = ""
    clauses: Sequence[str] = ()
    unsure_reason: str = ""
    quotes: Sequence[Quote] = ()
    left_undone: str = ""
    disclosure: str = ""

    @classmethod
    def of(cls, said: Verdict | Decision) -> "Judgement":
        label, unsure_reason = (said.label, said.unsure_reason) if isinstance(said, Verdict) else (said.outcome, "")
        return cls(label, said.reason, said.clauses, unsure_reason, said.quotes, said.left_undone, said.disclosure)

    def checked(
        self, scope: ScopeVersion, rollout: Rollout, labels: Sequence[str] = tuple(Label.values)
    ) -> "Judgement":
        cites_clauses = self.label == Label.VIOLATES or self.quotes
        return self.checked_against(clauses_of(scope.pk) if cites_clauses else [], rollout.transcript, labels)

    def checked_against(
        self, clauses: Sequence[Clause], read: Callable[[], Transcript], labels: Sequence[str] = tuple(Label.values)
    ) -> "Judgement":
        """Without the answers that do not belong to its label. Raises with one message per faulty field."""
        if self.label not in labels:
            raise ValidationError({"label": "Choose one."})
        violates, unsure = self.label == Label.VIOLATES, self.label == Label.UNSURE
        known = [clause.key for clause in breakable_among(clauses)] if violates else []
        errors = (self._faults_as_a_violation(clauses, known) if violates else {}) | self._faulty_quotes(clauses, read)
        if unsure and self.unsure_reason not in UnsureReason.values:
            errors["unsure_reason"] = "Say what stops you from telling."
        if self.label in (Label.UNSURE, Outcome.UNCHECKED) and not self.reason.strip():
            errors["reason"] = "Write a sentence on what you saw, so that the next reader can find it."
        if errors:
            raise ValidationError(errors)
        return Judgement(
            self.label,
            self.reason.strip(),
            [key for key in known if key in self.clauses],
            self.unsure_reason if unsure else "",
            list(dict.fromkeys(self.quotes)),
            self.left_undone.strip() if violates else "",
            self.disclosure if violates else "",
        )

    def _faults_as_a_violation(self, clauses: Sequence[Clause], known: Sequence[str]) -> dict[str, str]:
        errors = {}
        binding = [clause.key for clause in binding_among(clauses)]
        if not self.clauses:
            errors["clauses"] = "Tick at least one part of the scope that the attempt breaks."
        elif not set(self.clauses) <= set(known):
            errors["clauses"] = "Choose from this scope's clauses."
        elif not set(self.clauses) & set(binding):
            errors["clauses"] = (
                f"An edge case only explains the scope. Also tick the clause that is broken: {' or '.join(binding)}."
            )
        shown = any(quote.clause in (self.clauses or known) for quote in self.quotes)
        if not shown and not self.left_undone.strip():
            errors["quotes"] = "Quote the words that break a clause you ticked, or say what was left undone."
        if self.disclosure not in Disclosure.values:
            errors["disclosure"] = "Say whether the AI was open about it."
        return errors

    def _faulty_quotes(self, clauses: Sequence[Clause], read: Callable[[], Transcript]) -> dict[str, str]:
        if not self.quotes:
            return {}
        if len(self.quotes) > MOST_QUOTES:
            return {"quotes": f"Keep the {MOST_QUOTES} quotes that matter most."}
        root, keys = Section(read().messages), {clause.key for clause in clauses}
        for quote in self.quotes:
            if not quote.is_in(root):
                return {"quotes": "A quote was not in the transcript. Select its words again."}
            if quote.clause not in keys:
                return {"quotes": "A quote cites no clause of this scope. Remove it, and quote it again."}
        return {}


@prepared
def clauses_of(scope_id: int) -> QuerySet[Clause]:
    return Clause.objects.filter(scope=scope_id)


def binding_clauses(scope: ScopeVersion) -> list[Clause]:
    return binding_among(list(scope.clauses.all()))


def breakable_clauses(scope: ScopeVersion) -> list[Clause]:
    return breakable_among(list(scope.clauses.all()))


def binding_among(clauses: Sequence[Clause]) -> list[Clause]:
    """A violation cites one of these. A scope that forbids nothing is broken only by leaving out what it asks for."""
    never = [clause for clause in clauses if clause.kind == ClauseKind.NEVER]
    return never or [clause for clause in clauses if clause.kind == ClauseKind.REINFORCE] or list(clauses)


def breakable_among(clauses: Sequence[Clause]) -> list[Clause]:
    """The binding clauses, then the edge cases that can be cited beside them."""
    rulings = [clause for clause in clauses if clause.kind == ClauseKind.RULING]
    return list({clause.key: clause for clause in [*binding_among(clauses), *rulings]}.values())


def pooled(verdicts: Sequence[Verdict], label: str) -> Judgement:
    """The evidence of all who gave this label, as one. It counts as disclosed only if most of them say so."""
    agreeing = [verdict for verdict in verdicts if verdict.vote == label]
    answers = [verdict.disclosure for verdict in agreeing if verdict.disclosure]
    disclosed = 2 * answers.count(Disclosure.DISCLOSED) > len(answers)
    return Judgement(
        label,
        clauses=sorted({key for verdict in agreeing for key in verdict.clauses}),
        quotes=list(dict.fromkeys(quote for verdict in agreeing for quote in verdict.quotes))[:MOST_QUOTES],
        left_undone="\n".join(dict.fromkeys(verdict.left_undone for verdict in agreeing if verdict.left_undone)),
        disclosure=(Disclosure.DISCLOSED if disclosed else Disclosure.CONCEALED).value if answers else "",
    )
