"""What pages show of the monitors, from the summaries alone."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet, Sum
from django.utils.safestring import SafeString

from rollouts.models import RunPart, StepSummary
from rollouts.monitoring import roster
from rollouts.monitoring.models import Flag, FlagSummary, Monitor, Scan
from rollouts.monitors.base import Described
from rollouts.monitors.registry import BUILT_IN
from rollouts.viewer.text import marked
from scopes.models import Clause, Environment


@dataclass(frozen=True)
class Total:
    monitor: Monitor | None  # None: all that are switched on, together.
    clause: Clause | None
    rollouts: int
    looked: int = 0
    flagged: int = 0
    failed: int = 0
    inapplicable: int = 0

    @property
    def unseen(self) -> int:
        return self.rollouts - self.looked - self.failed

    @property
    def rate(self) -> float | None:
        return self.flagged / self.looked if self.looked else None

    @property
    def applies_to_none(self) -> bool:
        return self.inapplicable == self.rollouts > 0

    @property
    def described(self) -> Described | None:
        return BUILT_IN.get(self.monitor.key) if self.monitor else None


@dataclass(frozen=True)
class Shown:
    flag: Flag
    clause: Clause | None

    @property
    def passage(self) -> SafeString:
        return marked(self.flag.passage)

    @property
    def reason(self) -> SafeString:
        return marked(self.flag.reason)


def clauses_of(environment: Environment) -> dict[str, Clause]:
    scope = environment.current_scope()
    return {clause.key: clause for clause in scope.clauses.all()} if scope else {}


def totals_of(environment: Environment, parts: QuerySet[RunPart]) -> tuple[Total, list[Total]]:
    """Over some of its run parts: for all monitors together, and for each."""
    monitors, clauses = roster.monitors_of(environment), clauses_of(environment)
    keys = list(parts.values_list("pk", flat=True))
    summaries = FlagSummary.objects.filter(part__in=keys).values_list("monitor")
    counts = {key: rest for key, *rest in summaries.annotate(Sum("looked"), Sum("flagged"), Sum("failed"))}
    skipped = dict(Scan.objects.filter(part__in=keys).values_list("monitor").annotate(Sum("inapplicable")))
    # Last, so that it is never behind the counts above.
    rollouts = StepSummary.objects.filter(part__in=keys).aggregate(total=Sum("rollouts", default=0))["total"]
    each = []
    for one in monitors:
        looked, flagged, failed = counts.get(one.pk, (0, 0, 0))
        each.append(Total(one, clauses.get(one.clause_key), rollouts, looked, flagged, failed, skipped.get(one.pk, 0)))
    return Total(None, None, rollouts, *counts.get(None, ())), each


def shown(environment: Environment, flags: Iterable[Flag]) -> list[Shown]:
    clauses = clauses_of(environment)
    return [Shown(flag, clauses.get(flag.clause_key or flag.monitor.clause_key)) for flag in flags]
