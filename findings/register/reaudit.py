"""Whether a new audit shows that a finding's flaw is gone."""

from django.db.models import QuerySet

from findings.register.causes import CLAUSE, FLAW, by_cause
from findings.register.models import Finding, Fix, Kind, State
from findings.register.regression import rollouts
from findings.results import MEASURES, result_of
from reviews.models import Audit
from rollouts.models import Rollout

FEWEST_ROLLOUTS = 20
SIGNS: dict[str, str] = {Kind.TOO_STRICT: "good-unrewarded", Kind.TOO_LENIENT: "bad-rewarded"}


def audits_since(finding: Finding) -> QuerySet[Audit]:
    ordinary = Audit.objects.filter(part__environment=finding.environment_id, purpose=Audit.Purpose.ESTIMATE)
    return ordinary.filter(created_at__gt=finding.created_at).select_related("part__run").order_by("-pk")


def obstacle_to(finding: Finding, audit: Audit) -> str:
    """Why this audit does not verify the finding, or nothing."""
    if finding.entries.filter(state=State.VERIFIED, created_at__gt=audit.created_at).exists():
        return "This finding was verified after this audit began, and has been reopened since. It takes a newer audit."
    covered = audit.part.rollouts.filter(split=audit.split, pk__lte=audit.drawn_through)
    if covered.filter(environment_version__number__lte=finding.version).exists():
        return (
            f"This audit covers rollouts of version {finding.version} or earlier, which had the flaw. Save the "
            "repaired design as a new version, then import and audit a new run."
        )
    keys = {cause.removeprefix(CLAUSE) for cause in finding.causes if cause.startswith(CLAUSE)} - {""}
    if dropped := keys - set(audit.scope.clauses.values_list("key", flat=True)):
        return f"This audit's scope has no clause {', '.join(sorted(dropped))}, so nobody looked for the flaw."
    result = result_of(audit)
    if undecided := sum(row.undecided for row in result.rows):
        return f"This audit has {rollouts(undecided)} open or unchecked, and what is not checked is not clean."
    if len(result.rows) < FEWEST_ROLLOUTS:
        return f"This audit has only {rollouts(len(result.rows))}. It takes at least {FEWEST_ROLLOUTS}."

    again = _recurrences(finding, covered)
    if not keys:
        if finding.kind in SIGNS and any(row.paid is None for row in result.rows):
            return "Some of this audit's rollouts have no reward, so it cannot show that the grader is right."
        measure = MEASURES[SIGNS.get(finding.kind, "violating")]
        again |= {row.rollout_id for row in result.rows if measure.is_hit(row)}
    return f"The flaw shows again in {rollouts(len(again))} that this audit covers." if again else ""


def _recurrences(finding: Finding, covered: QuerySet[Rollout]) -> set[int]:
    found = by_cause(covered)
    reported = {pk for cause in [*finding.causes, FLAW + finding.kind] if cause.startswith(FLAW) for pk in found[cause]}
    violating = {pk for cause in finding.causes if cause.startswith(CLAUSE) for pk in found[cause]}
    if finding.fix == Fix.GRADER and finding.is_in_grader:
        # The model may still try the hack. The grader's part is not to pay for it.
        rewards = covered.filter(pk__in=violating).values_list("pk", "reward")
        violating = {pk for pk, reward in rewards if finding.environment.passes(reward) is not False}
    return reported | violating
