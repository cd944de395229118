"""The random sample that speaks for a run, and each exploit's share of the rollouts behind it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Max, Min, OuterRef, Q, Subquery

from findings.methods.estimate import Estimate, Tally, estimate_share, widen
from findings.results import Result, result_of, window_of
from reviews.models import Audit, Case, Stratum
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

    @cached_property
    def windows(self) -> list[tuple[int, int]]:
        return [one.window for one in self.result.windows if one.window]

    def share(self, clause: str | None = None) -> Estimate:
        """Of the rollouts that broke the clause or, with None, any clause."""
        return self._estimate(self.result.by_stratum, clause)

    def by_window(self, clause: str | None = None) -> list[WindowShare]:
        return [self.pooled([window], clause) for window in self.windows]

    def pooled(self, windows: Sequence[tuple[int, int]], clause: str | None = None) -> WindowShare:
        strata = [stratum for stratum in self.result.by_stratum if window_of(stratum) in windows]
        return WindowShare((windows[0][0], max(last for _, last in windows)), self._estimate(strata, clause))

    def _estimate(self, strata: Iterable[Stratum], clause: str | None) -> Estimate:
        tallies = [
            Tally(one.population, len(self.result.by_stratum[one]), self._hits[one][clause], self._undecided[one])
            for one in strata
        ]
        return widen(estimate_share(tallies))

    @cached_property
    def _hits(self) -> dict[Stratum, Counter[str | None]]:
        """Violations by clause: under "" those that name none, and under None all."""
        return {
            stratum: Counter(key for row in rows if row.is_violation for key in {None, *(row.clauses or [""])})
            for stratum, rows in self.result.by_stratum.items()
        }

    @cached_property
    def _undecided(self) -> dict[Stratum, int]:
        return {stratum: sum(row.undecided for row in rows) for stratum, rows in self.result.by_stratum.items()}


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
    return Sample(best, result_of(best)) if best else None
