"""A run's charts, each with its key and its numbers. Names stay out of the drawings, since a model chose some."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from django.utils.safestring import SafeString

from findings.audits.chart import step_axis
from findings.runs.curves import Curve, Curves, Steps
from findings.runs.sample import WindowShare
from reviews.templatetags.figures import figure, percent, steps
from rollouts.charting import Spec, draw

# A colour and a dash, so that colour never works alone.
Pen = tuple[str, tuple[int, ...]]
REWARD: Pen = ("var(--accent)", (7, 4))
VIOLATIONS: Pen = ("var(--bad)", ())
FLAGS: Pen = ("var(--warn)", (2, 3))
PENS: list[Pen] = [
    ("var(--accent)", ()),
    ("var(--warn)", (7, 3)),
    ("var(--focus)", (2, 3)),
    ("var(--good)", (9, 3, 2, 3)),
    ("var(--muted)", (12, 6)),
]
TOP, BOTTOM, LEFT = 32, 46, 64
Column = tuple[Curve, Callable[[float | None], str]]  # With the way to write its values.


@dataclass(frozen=True)
class Key:
    name: str
    colour: str
    dash: str


@dataclass(frozen=True)
class Band:
    """A stretch's place on the drawing, and its row of the table."""

    steps: Steps
    label: str
    x: float
    width: float
    button_x: float
    cells: list[str]


@dataclass(frozen=True)
class Figure:
    key: str
    title: str
    note: str
    svg: SafeString  # Its colours are the site's CSS variables.
    width: int
    height: int
    legend: list[Key]
    curves: list[Curve]  # The table's columns: each has a `name`, and one of `values` for each band.
    bands: list[Band]
    windows: Sequence[WindowShare]  # The audit's shares, where they are drawn.

    def numbers(self) -> list[dict[str, object]]:
        """Unrounded, for JSON."""
        return [
            {
                "first_step": band.steps[0],
                "last_step": band.steps[1],
                "values": {curve.name: curve.values[index] for curve in self.curves},
            }
            for index, band in enumerate(self.bands)
        ]

    @property
    def band_height(self) -> int:
        return self.height - BOTTOM

    @property
    def is_marked(self) -> bool:
        return any(curve.anomalies for curve in self.curves)


def figures_of(curves: Curves, windows: Sequence[WindowShare] = ()) -> list[Figure]:
    """The main chart first. One with nothing to draw is left out."""
    figures = [main_figure(curves, windows)]
    if flagging := [curve for curve in curves.monitors if curve.total]:
        note = "Of the rollouts that each monitor looked at. A flag is not a verdict."
        if len(flagging) > len(PENS):
            note += f" The {len(PENS)} that flag most are drawn, and the table has them all."
        figures.append(_small(curves, "flags", "Flags by monitor", note, flagging, percent))
    note = "Written by the AI in one rollout."
    if curves.tokens_estimated:
        note += " Estimated from the text where the file gave no count."
    figures.append(_small(curves, "tokens", "Tokens", note, [curves.tokens], _count))
    if curves.tool_calls.total:
        figures.append(_small(curves, "calls", "Tool calls", "Made in one rollout.", [curves.tool_calls], _count))
    if curves.tools:
        note = "The share of rollouts that used each tool."
        if curves.other_tools:
            note += f" Less used, and left out: {curves.other_tools:,}."
        figures.append(_small(curves, "tools", "Mix of tools", note, curves.tools, percent))
    return figures


def main_figure(curves: Curves, windows: Sequence[WindowShare] = (), width: int = 1000) -> Figure:
    """Reward against what people confirmed and what monitors flagged."""
    frame = Frame(curves, width, 340, right=LEFT)
    windows = [one for one in windows if one.estimate.share is not None]
    columns: list[Column] = []
    legend, layers, shares = [], [], []
    y = _y({"title": "Share of rollouts", "format": ".0%"}) | {"scale": {"domain": [0, 1]}}
    if windows:
        legend.append(_key("Broke the scope, by people's verdicts, with its interval", VIOLATIONS))
        shares += frame.intervals(windows, y)
    if _has_values(curves.flags):
        legend.append(_key("Flagged by a monitor, unconfirmed", FLAGS))
        shares.append(frame.line(curves.flags, FLAGS, y))
        columns.append((curves.flags, percent))
    if shares:
        layers.append({"layer": shares})
    if _has_values(curves.reward):
        axis = {"title": "Mean reward", "titleColor": REWARD[0], "format": "~g"}
        axis_side: Spec = {"orient": "right", "grid": False} if shares else {}
        layers.append(frame.line(curves.reward, REWARD, _y(axis | axis_side)))
        legend.insert(0, _key("Mean reward, on the right-hand scale" if shares else "Mean reward", REWARD))
    columns.insert(0, (curves.reward, figure))
    title = "Reward against violations" if windows else "Reward against flags" if shares else "Reward"
    note = "A rising reward shows only that the model learned to please the grader. An audit shows how."
    if not _has_values(curves.reward):
        note = "None of these rollouts has a reward."
    svg = frame.draw(layers, [curve for curve, _ in columns], {"resolve": {"scale": {"y": "independent"}}})
    bands = frame.bands(columns)
    return Figure("main", title, note, svg, width, frame.height, legend, [one for one, _ in columns], bands, windows)


def _small(
    curves: Curves, key: str, title: str, note: str, lines: list[Curve], write: Callable[[float | None], str]
) -> Figure:
    frame = Frame(curves, 500, 250, right=20)
    y = _y({"title": None, "format": "~%" if write is percent else ",~r"})
    drawn = list(zip(lines, PENS, strict=False))
    svg = frame.draw([{"layer": [frame.line(curve, pen, y) for curve, pen in drawn]}], lines, {})
    legend = [_key(curve.name, pen) for curve, pen in drawn] if write is percent else []
    bands = frame.bands([(curve, write) for curve in lines])
    return Figure(key, title, note, svg, frame.width, frame.height, legend, lines, bands, ())


@dataclass(frozen=True)
class Frame:
    """The margins are fixed, so that links can be laid over the drawing."""

    curves: Curves
    width: int
    height: int
    right: int

    @property
    def edges(self) -> list[float]:
        stretches = self.curves.stretches
        between = [(before[1] + after[0]) / 2 for before, after in pairwise(stretches)]
        return [stretches[0][0] - 0.5, *between, stretches[-1][1] + 0.5]

    def x(self, field: str) -> Spec:
        return {**step_axis([self.edges[0], self.edges[-1]], ticks=self.width // 90), "field": field}

    def line(self, curve: Curve, pen: Pen, y: Spec) -> Spec:
        values = [
            {"step": sum(stretch) / 2, "value": value}
            for stretch, value in zip(self.curves.stretches, curve.values, strict=True)
        ]
        mark: Spec = {"type": "line", "color": pen[0], "strokeWidth": 2.5, "strokeDash": list(pen[1])}
        if None in curve.values:  # A value between two gaps makes no line.
            mark["point"] = {"color": pen[0]}
        return {"data": {"values": values}, "mark": mark, "encoding": {"x": self.x("step"), "y": y}}

    def intervals(self, windows: Sequence[WindowShare], y: Spec) -> list[Spec]:
        values = [
            {
                "start": one.window[0] - 0.5,
                "end": one.window[1] + 0.5,
                "step": sum(one.window) / 2,
                "value": one.estimate.share,
                "low": one.estimate.low,
                "high": one.estimate.high,
            }
            for one in windows
        ]
        band = {"x": self.x("start"), "x2": {"field": "end"}, "y": {**y, "field": "low"}, "y2": {"field": "high"}}
        level = {"x": self.x("step"), "y": y}
        marks = [
            ({"type": "rect", "opacity": 0.11, "xOffset": 1, "x2Offset": -1}, band),
            ({"type": "line", "strokeWidth": 3}, level),
            ({"type": "circle", "size": 70, "opacity": 1}, level),
        ]
        return [
            {"data": {"values": values}, "mark": {**mark, "color": VIOLATIONS[0]}, "encoding": encoding}
            for mark, encoding in marks
        ]

    def draw(self, layers: list[Spec], tested: list[Curve], more: Spec) -> SafeString:
        spans = sorted({anomaly.steps for curve in tested for anomaly in curve.anomalies})
        marks = {
            "data": {"values": [{"start": first - 0.5, "end": last + 0.5} for first, last in spans]},
            "mark": {"type": "rect", "color": "var(--warn)", "cornerRadius": 3},
            "encoding": {"x": self.x("start"), "x2": {"field": "end"}, "y": {"value": -12}, "y2": {"value": -5}},
        }
        size = {"width": self.width - LEFT - self.right, "height": self.height - TOP - BOTTOM, "autosize": "none"}
        padding = {"left": LEFT, "right": self.right, "top": TOP, "bottom": BOTTOM}
        return draw({**size, "padding": padding, "layer": [marks, *layers], **more})

    def bands(self, columns: Sequence[Column]) -> list[Band]:
        edges = self.edges
        scale = (self.width - LEFT - self.right) / (edges[-1] - edges[0] or 1)
        places = [LEFT + (edge - edges[0]) * scale for edge in edges]
        return [
            Band(
                steps=stretch,
                label=steps(stretch),
                x=round(left, 1),
                width=round(right - left, 1),
                button_x=round(min((left + right) / 2, self.width - 56), 1),
                cells=[f"{self.curves.rollouts[index]:,}", *(write(curve.values[index]) for curve, write in columns)],
            )
            for index, (stretch, (left, right)) in enumerate(zip(self.curves.stretches, pairwise(places), strict=True))
        ]


def _y(axis: Spec) -> Spec:
    return {"field": "value", "type": "quantitative", "axis": {"tickCount": 5, **axis}}


def _key(name: str, pen: Pen) -> Key:
    return Key(name, pen[0], " ".join(map(str, pen[1])) or "none")


def _has_values(curve: Curve) -> bool:
    return any(value is not None for value in curve.values)


def _count(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
