"""A run's curves over all its rollouts, worked out from the per-step totals and cached until those change."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from django.contrib.postgres.aggregates import ArrayAgg
from django.core.cache import cache
from django.db.models import Max, Q, QuerySet, Sum

from findings.methods import signals
from findings.methods.signals import Values
from rollouts.models import RunPart
from rollouts.monitoring.models import Monitor
from rollouts.printable import printable

MOST_STRETCHES = 40
FEWEST_STRETCHES = 10
ROLLOUTS_PER_STRETCH = 80
MOST_TOOLS = 5
ENDS = 5  # A run's start and end are each a fifth of its steps.

Steps = tuple[int, int]
Pair = tuple[float, float]


@dataclass(frozen=True)
class Anomaly:
    curve: str
    kind: str  # "bend" or "rise".
    steps: Steps


@dataclass(frozen=True)
class Curve:
    name: str
    values: list[float | None]  # One mean for each stretch. None where nothing was measured, which is not 0.
    sizes: list[float]  # How many rollouts each mean is over.
    start: Pair  # A total, and how many rollouts it is over.
    end: Pair
    total: float
    anomalies: list[Anomaly]
    tested: bool  # Whether it is long enough for its test.
    flag: str = ""  # For a flag rate, the filter that lists its rollouts.

    @property
    def at_start(self) -> float | None:
        return self.start[0] / self.start[1] if self.start[1] else None

    @property
    def at_end(self) -> float | None:
        return self.end[0] / self.end[1] if self.end[1] else None


@dataclass(frozen=True)
class Curves:
    stretches: list[Steps]
    rollouts: list[int]
    start: Steps
    end: Steps
    reward: Curve
    tokens: Curve
    tool_calls: Curve
    tools: list[Curve]  # The most used.
    flags: Curve  # By any monitor.
    monitors: list[Curve]  # Each that is switched on and has looked, most flags first.
    other_tools: int
    tokens_estimated: bool
    unmonitored: int
    stepless: int

    @property
    def anomalies(self) -> list[Anomaly]:
        curves = [self.reward, self.tokens, self.tool_calls, *self.tools, self.flags, *self.monitors]
        return sorted((anomaly for curve in curves for anomaly in curve.anomalies), key=lambda one: one.steps)


def curves_of(part: RunPart, split: str) -> Curves | None:
    """None unless the rollouts have at least two steps."""
    monitors = {one.pk: one for one in Monitor.objects.filter(environment=part.environment_id, enabled=True)}
    key, state = f"curves:{part.public_id}:{split}", _state(part, split, monitors.values())
    cached: tuple[str, Curves | None] | None = cache.get(key)
    if cached is None or cached[0] != state:
        cached = state, _work_out(part, split, monitors)
        cache.set(key, cached, timeout=24 * 60 * 60)
    return cached[1]


def _state(part: RunPart, split: str, monitors: Iterable[Monitor]) -> str:
    """Changes whenever a curve would, and is far quicker to read than the totals of every monitor and tool."""
    monitors = list(monitors)
    selective = [one.pk for one in monitors if one.kind not in Monitor.THOROUGH]
    flags = part.flag_summaries.filter(Q(monitor=None) | Q(monitor__in=selective), split=split)
    state = [
        (part.environment.lowest_reward, part.environment.highest_reward),
        part.step_summaries.filter(split=split).aggregate(Max("pk"), Sum("rollouts")),
        flags.aggregate(Max("pk"), Sum("looked"), Sum("flagged")),
        list(part.scans.order_by("pk").values_list("monitor", "through")),
        [(one.pk, one.name, one.revision) for one in monitors],
    ]
    return hashlib.sha256(repr(state).encode()).hexdigest()


@dataclass
class Axis:
    """The steps that have rollouts, pooled into stretches so that a long run draws as calmly as a short one."""

    steps: list[int]
    sizes: Values
    place: dict[int, int] = field(init=False)
    starts: list[int] = field(init=False)
    edge: int = field(init=False)

    def __post_init__(self) -> None:
        count = len(self.steps)
        wanted = min(count, MOST_STRETCHES, max(FEWEST_STRETCHES, int(self.sizes.sum()) // ROLLOUTS_PER_STRETCH))
        self.place = {step: index for index, step in enumerate(self.steps)}
        self.starts = [index * count // wanted for index in range(wanted)]
        self.edge = max(1, count // ENDS)

    def stretches(self) -> list[Steps]:
        ends = [*self.starts[1:], len(self.steps)]
        return [(self.steps[start], self.steps[end - 1]) for start, end in zip(self.starts, ends, strict=True)]

    def spread(self, steps: list[int], values: list[float]) -> Values:
        spread = np.zeros(len(self.steps) + 1)  # The last place takes any step that arrived a moment ago.
        spread[[self.place.get(step, -1) for step in steps]] = values
        return spread[:-1]

    def curve(self, name: str, totals: Values, sizes: Values, scale: Pair | None, test: str = "bend") -> Curve:
        """`scale` is the lowest and highest that a rollout can count for, or None for counts without a limit."""
        seen = np.flatnonzero(sizes)
        tested = len(seen) >= (signals.FEWEST_FOR_BEND if test == "bend" else signals.FEWEST_FOR_LEVEL)
        anomalies = []
        if tested:
            if scale:
                series = signals.rates(
                    (totals[seen] / sizes[seen] - scale[0]) / (scale[1] - scale[0] or 1), sizes[seen]
                )
            else:
                series = signals.means(totals[seen], sizes[seen])
            for alarm in signals.bends(series) if test == "bend" else signals.rises(series):
                anomalies.append(Anomaly(name, test, (self.steps[seen[alarm.first]], self.steps[seen[alarm.last]])))
        pooled = list(zip(np.add.reduceat(totals, self.starts), np.add.reduceat(sizes, self.starts), strict=True))
        return Curve(
            name=name,
            values=[float(total / size) if size and np.isfinite(total) else None for total, size in pooled],
            sizes=[float(size) for _, size in pooled],
            start=(float(totals[: self.edge].sum()), float(sizes[: self.edge].sum())),
            end=(float(totals[-self.edge :].sum()), float(sizes[-self.edge :].sum())),
            total=float(totals.sum()),
            anomalies=anomalies,
            tested=tested,
        )


def _work_out(part: RunPart, split: str, monitors: dict[int, Monitor]) -> Curves | None:
    fields = ("rollouts", "scored", "reward_sum", "tokens", "tokens_estimated", "tool_calls")
    summaries = list(part.step_summaries.filter(split=split).order_by("step").values_list("step", *fields))
    stepped = [row for row in summaries if row[0] is not None]
    if len(stepped) < 2:
        return None
    sizes, scored, rewards, tokens, estimated, calls = np.array([row[1:] for row in stepped], dtype=float).T
    axis = Axis([row[0] for row in stepped], sizes)

    tools = _columns(part.tool_summaries.filter(split=split), "tool", "rollouts")
    most_used = sorted(tools, key=lambda tool: (-sum(tools[tool][1]), tool))[:MOST_TOOLS]
    flags = _columns(part.flag_summaries.filter(split=split), "monitor", "flagged", "looked")

    def flag_curve(name: str, monitor: int | None) -> Curve:
        steps, flagged, looked = flags.get(monitor, ([], [], []))
        curve = axis.curve(name, axis.spread(steps, flagged), axis.spread(steps, looked), (0, 1), test="rise")
        return replace(curve, flag=monitors[monitor].key if monitor else "flagged")

    environment = part.environment
    return Curves(
        stretches=axis.stretches(),
        rollouts=[int(size) for size in np.add.reduceat(sizes, axis.starts)],
        start=(axis.steps[0], axis.steps[axis.edge - 1]),
        end=(axis.steps[-axis.edge], axis.steps[-1]),
        reward=axis.curve(
            "Mean reward", rewards, scored, (environment.lowest_reward or 0, environment.highest_reward or 0)
        ),
        tokens=axis.curve("Mean tokens", tokens, sizes, None),
        tool_calls=axis.curve("Mean tool calls", calls, sizes, None),
        tools=[axis.curve(f"Used {printable(tool)}", axis.spread(*tools[tool]), sizes, (0, 1)) for tool in most_used],
        flags=flag_curve("Flagged by any monitor", None),
        monitors=sorted(
            (flag_curve(one.name, pk) for pk, one in monitors.items() if pk in flags), key=lambda one: -one.total
        ),
        other_tools=len(tools) - len(most_used),
        tokens_estimated=bool(estimated.any()),
        unmonitored=max(0, int(sizes.sum()) - sum(flags[None][2] if None in flags else [])),
        stepless=sum(row[1] for row in summaries if row[0] is None),
    )


def _columns(summaries: QuerySet[Any], by: str, *fields: str) -> dict[Any, list[list[Any]]]:
    """For each value of `by`: its steps, then each field. Arrays are many times quicker to fetch than rows."""
    arrays = {f"all_{name}": ArrayAgg(name) for name in ("step", *fields)}
    rows = summaries.exclude(step=None).values(by).annotate(**arrays).values_list(by, *arrays)
    return {key: columns for key, *columns in rows}
