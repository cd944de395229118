"""The random sample that speaks for a run, and each exploit's share of the rollouts behind it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Count, Max, Min, OuterRef, Q, Subquery

from findings.methods.estimate import Estimate, Tally, estimate_share, widen
from findings.results import Result, Row, result_of, window_of
from reviews.models import Audit, Case, Outcome, Stratum
from rollouts.models import RunPart, Split

ENOUGH_SETTLED = 20


@dataclass(frozen=True)
class WindowShare:
    window: tuple[int, int]
    estimate: Estimate  # Widened for reviewer error.


@dataclass(frozen=True)
class Sample:
    audit: Audit
    result: Result
    strata: dict[Stratum, list[Row]]  # The items that count.
    clauses: dict[int, list[str]]  # Of each confirmed violation, by rollout.

    @classmethod
    def of(cls, audit: Audit, result: Result | None = None) -> "Sample":
        result = result or result_of(audit)
        strata: dict[Stratum, list[Row]] = {one: [] for one in audit.strata.exclude(population=0).defer("members")}
        for row in result.counted:
            strata[row.stratum].append(row)
        violations = audit.items.filter(case__decision__outcome=Outcome.VIOLATES)
        return cls(audit, result, strata, dict(violations.values_list("case__rollout", "case__decision__clauses")))

    @property
    def windows(self) -> list[tuple[int, int]]:
        return sorted({window for stratum in self.strata if (window := window_of(stratum))})

    def share(self, clause: str | None = None) -> Estimate:
        """Of the rollouts that broke the clause or, with None, any clause."""
        return self._estimate(self.strata, clause)

    def by_window(self, clause: str | None = None) -> list[WindowShare]:
        return [self.pooled([window], clause) for window in self.windows]

    def pooled(self, windows: Sequence[tuple[int, int]], clause: str | None = None) -> WindowShare:
        strata = [stratum for stratum in self.strata if window_of(stratum) in windows]
        return WindowShare((windows[0][0], max(last for _, last in windows)), self._estimate(strata, clause))

    def _estimate(self, strata: Iterable[Stratum], clause: str | None) -> Estimate:
        def is_hit(row: Row) -> bool:
            return row.outcome == Outcome.VIOLATES and clause in (None, *(self.clauses.get(row.rollout_id) or [""]))

        tallies = [
            Tally(one.population, len(rows), sum(map(is_hit, rows)), sum(row.undecided for row in rows))
            for one in strata
            for rows in [self.strata[one]]
        ]
        return widen(estimate_share(tallies))


def sample_of(part: RunPart, split: str | None = None) -> Sample | None:
    """Of the ordinary audits with something to say, the one that spans the most steps, and then the best read.

    Audits are never pooled, since each has strata of its own.
    """
    spans = Stratum.objects.filter(audit=OuterRef("pk")).values("audit")
    audits = part.audits.annotate(
        settled=Count("items", filter=Q(items__case__state=Case.State.SETTLED)),
        span=Subquery(spans.annotate(span=Max("last_step") - Min("first_step")).values("span")),
    ).filter(purpose=Audit.Purpose.ESTIMATE, settled__gt=0)
    best = max(
        audits.filter(split=split) if split else audits,
        key=lambda one: (
            one.split == Split.TRAINING,
            min(one.settled, ENOUGH_SETTLED),
            one.span or 0,
            one.settled,
            one.pk,
        ),
        default=None,
    )
    return Sample.of(best) if best else None
