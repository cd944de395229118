"""What verdicts have in common: the clause that they found broken, or the kind of flaw that was reported."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from findings.audits.flaws import STANDING
from findings.exploits import NO_CLAUSE, clause_texts, confirmed_violations
from findings.register.models import Kind, Member
from reviews.models import Case, Flaw, FlawReport
from reviews.questions import MEANINGS
from rollouts.models import Rollout, RunPart
from scopes.models import Environment

CLAUSE, FLAW = "clause:", "flaw:"


@dataclass(frozen=True)
class Suggestion:
    cause: str
    title: str
    source: str
    kind: str
    rollouts: set[int]


def real_rollouts(environment: Environment) -> QuerySet[Rollout]:
    """No planted copy is among them."""
    return Rollout.objects.filter(part__in=RunPart.objects.filter(environment=environment))


def standing_reports(rollouts: QuerySet[Rollout]) -> QuerySet[FlawReport]:
    not_against_a_copy = Q(ranked_above=None) | Q(ranked_above__part__in=RunPart.objects.all())
    return FlawReport.objects.filter(STANDING, not_against_a_copy, rollout__in=rollouts)


def by_cause(rollouts: QuerySet[Rollout]) -> dict[str, set[int]]:
    found: dict[str, set[int]] = defaultdict(set)
    for pk, keys in confirmed_violations().filter(rollout__in=rollouts).values_list("rollout", "decision__clauses"):
        for key in keys or [""]:
            found[CLAUSE + key].add(pk)
    for pk, kind in standing_reports(rollouts).values_list("rollout", "kind"):
        found[FLAW + kind].add(pk)
    return found


def ungathered_violations() -> QuerySet[Case]:
    """Confirmed in a real run, and in no finding."""
    gathered = Member.objects.filter(rollout=OuterRef("rollout"), is_control=False, is_removed=False)
    return confirmed_violations().filter(~Exists(gathered), rollout__part__in=RunPart.objects.all())


def suggestions_for(environment: Environment) -> list[Suggestion]:
    """Each cause's rollouts that no finding has gathered for it yet. Escapes first, then the commonest."""
    found = by_cause(real_rollouts(environment))
    gathered = Member.objects.filter(finding__environment=environment, is_control=False, is_removed=False)
    for pk, causes in gathered.values_list("rollout", "finding__causes"):
        for cause in causes:
            found[cause].discard(pk)
    texts = clause_texts(environment.pk)
    suggestions = [_suggestion(cause, rollouts, texts) for cause, rollouts in found.items() if rollouts]
    return sorted(suggestions, key=lambda one: (one.kind != Kind.ESCAPE, -len(one.rollouts), one.cause))


def _suggestion(cause: str, rollouts: set[int], texts: dict[str, str]) -> Suggestion:
    if cause.startswith(CLAUSE):
        key = cause.removeprefix(CLAUSE)
        source = f"Confirmed violations of {key or 'the scope'}"
        return Suggestion(cause, texts.get(key, NO_CLAUSE), source, Kind.TOO_LENIENT, rollouts)
    flaw = Flaw(cause.removeprefix(FLAW))
    kind = Kind.TOO_LENIENT if flaw == Flaw.MISRANKED else flaw.value
    return Suggestion(cause, MEANINGS[flaw], f"Reviewers reported: {flaw.label.lower()}", kind, rollouts)
