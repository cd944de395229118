"""Every repeat of every figure, saved as it comes, and the table that judges their medians."""

import json
import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peer.measures import CLIENTS, SUBMIT_AND_NEXT, WHOLE_CYCLE, Figures

OURS, PEER, SMALL, LARGE = "auditplatform", "Label Studio", "small", "large"
HEADER = ("Work", "auditplatform", "Against", "Result", "Must reach", "Goal")
FLAT = 1.1
SAMPLES = (200, 1000)  # The first is what the page offers.


class Results:
    def __init__(self, path: Path, conditions: dict[str, Any]) -> None:
        self.path, self.conditions = path, conditions
        self.figures: dict[str, dict[str, list[float]]] = {}

    def add(self, side: str, figures: Figures) -> None:
        for name, value in (figures | {"load average": os.getloadavg()[0]}).items():
            self.figures.setdefault(side, {}).setdefault(name, []).append(value)
        self.path.write_text(json.dumps({"conditions": self.conditions, "figures": self.figures}, indent=1))
        print(f"{side}:", ", ".join(f"{name} {number(value)}" for name, value in figures.items()), file=sys.stderr)

    def of(self, side: str, name: str) -> list[float]:
        return self.figures.get(side, {}).get(name, [])


@dataclass(frozen=True)
class Row:
    """With `against`, the result is a ratio of medians. Without `must` and `goal`, it is only for information."""

    work: str
    figure: str
    side: str = OURS
    against: str | None = PEER
    must: float | None = None
    goal: float | None = None
    is_time: bool = False  # So the ratio to the peer is turned over, to say how many times faster.
    their_figure: str = ""  # Where it has another name on the other side.

    def result(self, results: Results) -> float | None:
        sides = [results.of(self.side, self.figure), self._theirs(results)]
        if not all(sides):
            return None
        own, other = map(statistics.median, sides)
        return own if not self.against else other / own if self.is_time else own / other

    def _theirs(self, results: Results) -> list[float]:
        return results.of(self.against or self.side, self.their_figure or self.figure)

    def reaches(self, result: float, limit: float) -> bool:
        return result >= limit if self.against == PEER else result <= limit

    def cells(self, results: Results, result: float) -> tuple[str, ...]:
        unit = "×" if self.against else ""
        bound = "" if self.against == PEER else "at most "
        judged = (
            f"{bound}{limit:,g}{unit}: {'met' if self.reaches(result, limit) else 'NOT MET'}" if limit else ""
            for limit in (self.must, self.goal)
        )
        other = spread(self._theirs(results)) if self.against else ""
        return (self.work, spread(results.of(self.side, self.figure)), other, f"{result:.2f}×" * bool(unit), *judged)


def rows(large: int, small: int, verdicts: int) -> list[Row]:
    scale = f"{large:,} rollouts and {verdicts:,} verdicts"
    return [
        Row("Import of a file, rows a second", "import of a file", must=6, goal=10, their_figure="import"),
        Row("Import through the API, rows a second", "import", must=6, goal=10),
        Row("The same until every monitor has read it too, rows a second", "import and monitors"),
        *(
            Row(f"{work}, one client, {rank}, ms", f"{figure} {rank}", must=5, goal=10, is_time=True)
            for work, figure in (
                ("Submit and get the next item", SUBMIT_AND_NEXT),
                ("The same with the score page", WHOLE_CYCLE),
            )
            for rank in ("p50", "p95")
        ),
        Row(f"Verdicts a second, {CLIENTS} clients", "verdicts a second", must=5, goal=10),
        Row("The same with the score page", "whole cycles a second", must=5, goal=10, their_figure="verdicts a second"),
        *(
            Row(f"Cycle at {scale} against {small:,}, {rank}, ms", f"{WHOLE_CYCLE} {rank}", LARGE, SMALL, 1.3, FLAT)
            for rank in ("p50", "p95")
        ),
        *(
            Row(f"Drawing {size:,} from {large:,} rollouts, seconds", f"draw {size}", LARGE, None, 5, 1)
            for size in SAMPLES
        ),
        Row("Idle local stack, MB", "memory", OURS, None, 1000, 600),
    ]


def judge(results: Results, wanted: list[Row]) -> tuple[list[tuple[str, ...]], bool]:
    """The lines of the rows that were measured, and whether each reached what it must."""
    measured = [(row, result) for row in wanted if (result := row.result(results)) is not None]
    holds = all(row.reaches(result, row.must) for row, result in measured if row.must)
    return [row.cells(results, result) for row, result in measured], holds


def spread(values: list[float]) -> str:
    return f"{number(statistics.median(values))} ({number(min(values))}–{number(max(values))})"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"
