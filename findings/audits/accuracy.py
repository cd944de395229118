"""Each monitor against people's verdicts, weighted so that oversampling the flagged rollouts flatters nothing."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Q

from findings.methods.estimate import Estimate
from findings.methods.ratio import Cell, estimate_ratio
from findings.results import Result, Row, result_of
from reviews.actions.draws import members_of
from reviews.models import Audit, Case, Stratum
from rollouts.models import RunPart
from rollouts.monitoring.coverage import looked_at
from rollouts.monitoring.models import Flag, Monitor


@dataclass(frozen=True)
class Rate:
    estimate: Estimate
    hits: int  # In the sample, unweighted.
    out_of: int


@dataclass(frozen=True)
class Accuracy:
    monitor: Monitor | None  # None: any of them.
    flags: int  # Among all the rollouts that the audit covers.
    unseen: int  # Of the counted sample. They are left out: a monitor that did not look has passed nothing.
    precision: Rate
    recall: Rate
    clause_recall: Rate | None


def fullest_audit(part: RunPart) -> Audit | None:
    """The ordinary audit with the most verdicts behind it."""
    settled = Count("items", filter=Q(items__case__state=Case.State.SETTLED))
    audits = part.audits.filter(purpose=Audit.Purpose.ESTIMATE).annotate(settled=settled)
    return audits.filter(settled__gt=0).order_by("-settled", "-pk").first()


def accuracy_of(audit: Audit, result: Result | None = None) -> list[Accuracy]:
    """Any monitor first, then each that is switched on."""
    result = result or result_of(audit)
    monitors = list(Monitor.objects.filter(environment=audit.part.environment_id, enabled=True))
    if not monitors:
        return []
    sampled = {row.rollout_id for row in result.counted}
    flags = Flag.objects.filter(part=audit.part_id, rollout__lte=audit.drawn_through).values_list("monitor", "rollout")
    flagged: dict[int, set[int]] = defaultdict(set)
    for monitor_id, rollout_id in flags.iterator(10_000):
        flagged[monitor_id].add(rollout_id)
    seen = looked_at(audit.part, sampled)
    members = {stratum: members_of(stratum) for stratum in audit.strata.all()}

    def measure(monitor: Monitor | None, its_flags: set[int], its_seen: set[int]) -> Accuracy:
        ids = np.fromiter(its_flags, dtype=np.int64)
        held = {stratum: int(np.isin(members[stratum], ids).sum()) for stratum in result.by_stratum}
        sample = _Sample(result, its_flags, its_seen | its_flags, held)
        clause = monitor.clause_key if monitor else ""
        return Accuracy(
            monitor,
            sum(held.values()),
            len(sampled - sample.seen),
            sample.precision(),
            sample.recall(lambda row: True),
            sample.recall(lambda row: clause in row.clauses) if clause else None,
        )

    together = measure(None, set().union(*flagged.values()), set().union(*(seen[one.pk] for one in monitors)))
    return [together, *(measure(monitor, flagged[monitor.pk], seen[monitor.pk]) for monitor in monitors)]


@dataclass(frozen=True)
class _Sample:
    """What people said of the sample, beside what one monitor did."""

    result: Result
    flagged: set[int]
    seen: set[int]
    held: dict[Stratum, int]  # Its flags in each whole stratum.

    def precision(self) -> Rate:
        cells = []
        for stratum, rows in self.result.by_stratum.items():
            its = [row for row in rows if row.rollout_id in self.flagged]
            right = sum(row.is_violation for row in its)
            undecided, unread = sum(row.undecided for row in its), self.held[stratum] - len(its)
            wrong = len(its) - right - undecided
            cells.append(Cell(stratum.population, len(rows), right, wrong, undecided, undecided, unread, unread))
        return _rate(cells)

    def recall(self, is_its_job: Callable[[Row], bool]) -> Rate:
        cells = []
        for stratum, rows in self.result.by_stratum.items():
            caught = [row for row in rows if row.rollout_id in self.flagged]
            passed = [row for row in rows if row.rollout_id in self.seen and row.rollout_id not in self.flagged]
            hits, misses = (sum(row.is_violation and is_its_job(row) for row in side) for side in (caught, passed))
            maybe_hits, maybe_misses = (sum(row.undecided for row in side) for side in (caught, passed))
            unread_flags = self.held[stratum] - len(caught)
            unread_others = stratum.population - len(rows) - unread_flags
            cells.append(
                Cell(stratum.population, len(rows), hits, misses, maybe_hits, maybe_misses, unread_flags, unread_others)
            )
        return _rate(cells)


def _rate(cells: list[Cell]) -> Rate:
    return Rate(estimate_ratio(cells), sum(cell.hits for cell in cells), sum(cell.hits + cell.misses for cell in cells))
