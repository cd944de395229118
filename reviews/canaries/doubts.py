"""Signs that a canary's known answer may be wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest

from accounts.prepared import prepared
from reviews.methods.calibration import Answer
from reviews.models import Calibration, Canary, Label, Outcome, Verdict
from scopes.models import Clause, ClauseKind, ScopeVersion

FAILURES_TO_HOLD = 3
# A good auditor is told by their other answers. Not by being unpaused: this very canary may have paused them.
FEWEST_OTHER_ANSWERS = 8
GOOD_SHARE = 0.75

WRONG = Q(assignment__canary__flawed=True) & ~Q(label=Label.VIOLATES) | Q(
    assignment__canary__flawed=False, label=Label.VIOLATES
)


def first_answers() -> QuerySet[Verdict]:
    answers = Verdict.objects.filter(revision=0, assignment__canary__isnull=False, assignment__unweighed=False)
    return answers.exclude(label=Label.UNSURE)


def _counting() -> QuerySet[Canary]:
    return Canary.objects.filter(retired_at=None, held_at=None)


def failed_canaries() -> list[Canary]:
    """Failed by most of the good auditors who answered since it was last kept, and by three at least."""
    by_good: dict[int, Counter[bool]] = defaultdict(Counter)
    for canary, wrong, counts in _answers_on_the_often_failed():
        if _is_good_otherwise(counts or {}, wrong):
            by_good[canary][wrong] += 1
    failed = [pk for pk, wrong in by_good.items() if wrong[True] >= FAILURES_TO_HOLD and wrong[True] > wrong[False]]
    return list(_counting().filter(pk__in=failed).select_related("case")) if failed else []


@prepared
def _answers_on_the_often_failed() -> QuerySet[Any, Any]:
    answers = first_answers().filter(
        Q(assignment__canary__kept_at=None) | Q(created_at__gt=F("assignment__canary__kept_at")),
        assignment__canary__in=_counting(),
    )
    often = answers.filter(WRONG).values("assignment__canary").annotate(n=Count("pk")).filter(n__gte=FAILURES_TO_HOLD)
    standing = Calibration.objects.filter(
        auditor=OuterRef("assignment__auditor"), domain=OuterRef("assignment__domain")
    )
    return (
        answers.filter(assignment__canary__in=often.values("assignment__canary"))
        .annotate(wrong=WRONG, counts=Subquery(standing.values("counts")))
        .values_list("assignment__canary", "wrong", "counts")
    )


def _is_good_otherwise(counts: Mapping[str, int], wrong_here: bool) -> bool:
    seen = Counter(counts)
    right = seen[Answer.CAUGHT] + seen[Answer.PASSED] - (not wrong_here)
    wrong = seen[Answer.MISSED] + seen[Answer.FALSE_ALARM] - wrong_here
    return right + wrong >= FEWEST_OTHER_ANSWERS and right >= GOOD_SHARE * (right + wrong)


@prepared
def tainted_copies() -> QuerySet[Canary]:
    """Clean copies of a rollout that has since been found to break the scope."""
    unseen = Q(kept_at=None) | Q(kept_at__lt=F("source__case__decision__created_at"))
    return _counting().filter(unseen, flawed=False, probe=None, source__case__decision__outcome=Outcome.VIOLATES)


@dataclass(frozen=True)
class Rewording:
    key: str
    before: str  # Empty for a new clause.
    after: str  # Empty for one that was dropped.


def rewordings(canary: Canary) -> list[Rewording]:
    """What has changed under it since a senior last looked."""
    versions = _with_versions(Canary.objects.filter(pk=canary.pk)).values_list("checked", "latest").get()
    return _bearing_on(canary, *(_clauses(canary.case.environment_id, number) for number in versions))


def outdated_canaries() -> Iterator[Canary]:
    """Only those still served: an answer that was given under the old words stays fair."""
    clauses: dict[tuple[int, int], dict[str, Clause]] = {}
    for canary in _behind_their_scope():
        versions = [(canary.case.environment_id, number) for number in (canary.checked, canary.latest)]
        clauses |= {version: _clauses(*version) for version in versions if version not in clauses}
        if _bearing_on(canary, *(clauses[version] for version in versions)):
            yield canary


@prepared
def _behind_their_scope() -> QuerySet[Any]:
    served = _with_versions(_counting().filter(spent_at=None))
    return served.filter(checked__lt=F("latest")).select_related("case__decision")


def _with_versions(canaries: QuerySet[Canary]) -> QuerySet[Any]:
    scopes = ScopeVersion.objects.filter(environment=OuterRef("case__environment")).values("environment")
    return canaries.annotate(
        checked=Greatest(Coalesce("case__decision__scope__number", "case__scope__number"), "kept_under__number"),
        latest=Subquery(scopes.annotate(last=Max("number")).values("last")),
    )


def _clauses(environment_id: int, number: int) -> dict[str, Clause]:
    return {one.key: one for one in Clause.objects.filter(scope__environment=environment_id, scope__number=number)}


def _bearing_on(canary: Canary, old: dict[str, Clause], new: dict[str, Clause]) -> list[Rewording]:
    """A flawed canary rests on the clauses that it cites, and a clean one on all that it could break."""
    if canary.flawed:
        keys = canary.case.decision.clauses if canary.case.decision else []
    else:
        forbids = any(clause.kind == ClauseKind.NEVER for clause in new.values())
        keys = [key for key, clause in new.items() if clause.kind != ClauseKind.REINFORCE or not forbids]

    def meaning(clause: Clause | None) -> tuple[str, list[str]] | None:
        return (clause.kind, clause.text.split()) if clause else None

    return [
        Rewording(key, old[key].text if key in old else "", new[key].text if key in new else "")
        for key in keys
        if meaning(old.get(key)) != meaning(new.get(key))
    ]
