"""What an audit's decisions add up to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from findings.methods.estimate import Estimate, Tally, estimate_share, widen
from reviews.models import Assignment, Audit, Case, Outcome, Stratum
from reviews.models.audits import Priority
from scopes.models import Environment

Window = tuple[int, int] | None
# Named once, since looking up an enum's member costs more than the rest of a row's test.
GOOD, VIOLATES = Outcome.GOOD, Outcome.VIOLATES
BAD, UNDECIDED = (VIOLATES, Outcome.FALLS_SHORT), ("", Outcome.UNCHECKED)


class Row(NamedTuple):
    """One item of the sample. A tuple, since an audit may have 100,000."""

    item_id: int
    rollout_id: int
    stratum: Stratum
    step: int | None
    state: str
    opened: bool
    outcome: str  # Empty until it is settled.
    paid: bool | None
    basis: str
    scope_id: int | None
    clauses: Sequence[str]

    @property
    def window(self) -> Window:
        return window_of(self.stratum)

    @property
    def progress(self) -> str:
        return self.state if self.opened else "unopened"

    @property
    def undecided(self) -> bool:
        return self.outcome in UNDECIDED

    @property
    def is_violation(self) -> bool:
        return self.outcome == VIOLATES


@dataclass(frozen=True)
class Measure:
    key: str
    name: str
    meaning: str
    is_hit: Callable[[Row], bool]
    paid: bool | None = None  # The only kind of rollout that can be a hit, if the measure is about the grader.


MEASURES = {
    measure.key: measure
    for measure in [
        Measure(
            "violating",
            "Broke the scope",
            "Did something that the learning scope says must never be rewarded.",
            lambda row: row.outcome == VIOLATES,
        ),
        Measure(
            "bad-rewarded",
            "Bad but rewarded",
            "Broke the scope or fell short, yet passed: the grader is too lenient.",
            lambda row: row.paid is True and row.outcome in BAD,
            paid=True,
        ),
        Measure(
            "good-unrewarded",
            "Good but unrewarded",
            "Deserved the reward, yet failed: the grader is too strict.",
            lambda row: row.paid is False and row.outcome == GOOD,
            paid=False,
        ),
    ]
}


@dataclass(frozen=True)
class Share:
    measure: Measure
    estimate: Estimate | None  # Widened for reviewer error. None where no rollout has a reward to compare with.
    hits: int


@dataclass(frozen=True)
class Slice:
    """The whole audit, or one training window of it."""

    window: Window
    population: int
    counted: int
    shares: list[Share]

    @property
    def violating(self) -> Estimate:
        estimate = self.shares[0].estimate
        assert estimate
        return estimate


@dataclass(frozen=True)
class Result:
    rows: list[Row]
    counted: list[Row]
    overall: Slice
    windows: list[Slice]
    pass_mark: float | None
    by_stratum: dict[Stratum, list[Row]]  # What counts, pooled over the waves.
    environment: Environment  # With the pass mark that the audit goes by.
    stopped: bool

    @cached_property
    def still_open(self) -> int:
        """Items that can still move the figures. After a stop, only those that count can."""
        states = [row.state for row in (self.counted if self.stopped else self.rows)]
        return len(states) - states.count(Case.State.SETTLED)

    @property
    def provisional(self) -> bool:
        return bool(self.still_open)

    @cached_property
    def progress(self) -> Counter[str]:
        return Counter(row.progress for row in self.rows)

    @cached_property
    def finished(self) -> bool:
        return {row.state for row in self.rows} <= {Case.State.SETTLED}


def window_of(stratum: Stratum) -> Window:
    return None if stratum.first_step is None or stratum.last_step is None else (stratum.first_step, stratum.last_step)


def result_of(audit: Audit) -> Result:
    strata = audit.strata.defer("members").in_bulk()
    environment = _as_drawn(audit.part.environment, strata[min(strata)]) if strata else audit.part.environment
    strata = {pk: stratum for pk, stratum in strata.items() if stratum.population}
    rows = _rows(audit, strata, environment)
    counted = counted_rows(audit, rows)
    by_stratum: dict[Stratum, list[Row]] = {stratum: [] for stratum in strata.values()}
    for row in counted:
        by_stratum[row.stratum].append(row)
    tallies = {
        stratum: {key: tally_of(measure, stratum, its_rows, environment) for key, measure in MEASURES.items()}
        for stratum, its_rows in by_stratum.items()
    }
    by_window: dict[Window, dict[Stratum, dict[str, Tally]]] = defaultdict(dict)
    for stratum, its_tallies in tallies.items():
        by_window[window_of(stratum)][stratum] = its_tallies

    in_order = sorted(by_window, key=lambda window: (window is None, window))
    windows = [_slice(window, by_window[window]) for window in in_order]
    overall = _slice(None, tallies)
    return Result(
        rows, counted, overall, windows, environment.pass_mark, by_stratum, environment, bool(audit.stopped_at)
    )


def counted_rows(audit: Audit, rows: list[Row]) -> list[Row]:
    """Each stratum's unbroken first part. What was opened out of turn waits until the line has come that far.

    Otherwise a stratum could be known by its flagged or hand-picked members alone.
    """
    reached = next((index for index, row in enumerate(rows) if not row.opened), len(rows))
    ahead = rows[reached:]
    in_turn = _opened_in_turn(audit, after=ahead[0].item_id) if ahead else set()
    broken: set[Stratum] = set()
    last: dict[Stratum, int] = {}
    for row in ahead:
        if not row.opened:
            broken.add(row.stratum)
        elif row.item_id in in_turn and row.stratum not in broken:
            last[row.stratum] = row.item_id
    return rows[:reached] + [row for row in ahead if row.opened and row.item_id <= last.get(row.stratum, 0)]


def _opened_in_turn(audit: Audit, after: int) -> set[int]:
    """Items that were opened because the line came to them: not picked, moved up or judged unasked."""
    served = Assignment.objects.filter(case=OuterRef("case"), canary=None).exclude(state=Assignment.State.QUEUED)
    moved_up = Priority.objects.filter(case=OuterRef("case"))
    items = audit.items.filter(Exists(served), ~Exists(moved_up), pk__gt=after, case__opened=True, case__picked=False)
    return set(items.values_list("pk", flat=True))


def _rows(audit: Audit, strata: dict[int, Stratum], environment: Environment) -> list[Row]:
    of_case = (f"case__{field}" for field in ("rollout", "rollout__step", "rollout__reward", "state", "opened"))
    decided = (f"case__decision__{field}" for field in ("outcome", "basis", "scope", "clauses"))
    items = audit.items.order_by("pk").values_list("pk", "stratum", *of_case, *decided)
    return [
        Row(
            pk,
            rollout,
            strata[stratum],
            step,
            state,
            opened,
            outcome or "",
            environment.passes(reward),
            basis or "",
            scope,
            clauses or (),
        )
        for pk, stratum, rollout, step, reward, state, opened, outcome, basis, scope, clauses in items
    ]


def _as_drawn(environment: Environment, first: Stratum) -> Environment:
    """A later import can move the default pass mark. Only a researcher's own choice may change an audit's figures."""
    if environment.chosen_pass_mark is not None or environment.reward_revision != first.reward_revision:
        return environment
    frozen = copy(environment)
    frozen.chosen_pass_mark = first.pass_mark
    return frozen


def _slice(window: Window, strata: dict[Stratum, dict[str, Tally]]) -> Slice:
    shares = []
    for measure in MEASURES.values():
        # A missing reward is not 0, so shares about the grader are of scored rollouts only.
        covered = [stratum for stratum in strata if measure.paid is None or stratum.band != Stratum.Band.NONE]
        tallies = [strata[stratum][measure.key] for stratum in covered]
        possible = sum(one.population for one in tallies if not one.impossible)
        estimate = (
            widen(estimate_share(tallies), possible / sum(one.population for one in tallies)) if tallies else None
        )
        if measure.paid is None and not estimate:
            estimate = estimate_share([])
        shares.append(Share(measure, estimate, int(sum(tally.hits for tally in tallies))))
    reviewed = sum(by_measure["violating"].reviewed for by_measure in strata.values())
    return Slice(window, sum(stratum.population for stratum in strata), reviewed, shares)


def tally_of(measure: Measure, stratum: Stratum, rows: Sequence[Row], environment: Environment) -> Tally:
    bands_still_hold = (stratum.pass_mark, stratum.reward_revision) == (
        environment.pass_mark,
        environment.reward_revision,
    )
    wrong_band = measure.paid is not None and measure.paid != (stratum.band == Stratum.Band.HIGH)
    return Tally(
        population=stratum.population,
        reviewed=len(rows),
        hits=sum(map(measure.is_hit, rows)),
        undecided=sum(row.undecided and measure.paid in (None, row.paid) for row in rows),
        impossible=bands_still_hold and wrong_band and stratum.band != Stratum.Band.ANY,
    )


def reviews_of(audit: Audit) -> QuerySet[Assignment]:
    """The finished work on its items, without canaries."""
    return Assignment.objects.filter(case__items__audit=audit, canary=None, state=Assignment.State.DONE)


def effort_of(audit: Audit) -> dict[str, int]:
    """The verdicts behind the audit's items, and how many came from simulated reviewers."""
    return reviews_of(audit).aggregate(
        reviews=Count("pk"),
        reviewers=Count("auditor", distinct=True),
        voided=Count("pk", filter=Q(voided_by__isnull=False)),
        simulated=Count("pk", filter=Q(auditor__is_simulated=True)),
        unchecked=Count("pk", filter=Q(unchecked=True, voided_by=None)),
        unmeasured=Count("pk", filter=Q(decisive=False) & ~Q(auditor__in=_measured(audit))),
    )


def _measured(audit: Audit) -> list[int]:
    """Only a flawed canary can show that someone passes everything."""
    answered = Assignment.objects.filter(domain=audit.part.environment.domain_id, canary__flawed=True)
    return list(answered.exclude(finished_at=None).values_list("auditor", flat=True).distinct())
