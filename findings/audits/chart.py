"""Vega-Lite charts, drawn to SVG on the server. Their data is numbers only, and their colours are the page's."""

from collections.abc import Sequence

from django.utils.safestring import SafeString

from findings.results import Slice
from rollouts.charting import Spec, draw

REWARD = "var(--accent)"
COLOURS = {"violating": "var(--bad)", "bad-rewarded": "var(--bad)", "good-unrewarded": "var(--warn)"}


def share_chart(windows: Sequence[Slice], measure: int, points: Sequence[dict[str, float]]) -> SafeString:
    """One share by training window, as a level with its interval around it, against mean reward."""
    values = [
        {
            "start": one.window[0] - 0.5,
            "end": one.window[1] + 0.5,
            "middle": sum(one.window) / 2,
            "share": estimate.share,
            "low": estimate.low,
            "high": estimate.high,
        }
        for one in windows
        if one.window and (estimate := one.shares[measure].estimate)
    ]
    about = windows[0].shares[measure].measure
    colour = COLOURS[about.key]
    ends = [step for one in windows if one.window for step in one.window]
    x = step_axis([min(ends) - 0.5, max(ends) + 0.5])
    axis = {"format": ".0%", "tickCount": 5, "title": about.name, "titleColor": colour}
    y = {"type": "quantitative", "scale": {"domain": [0, 1]}, "axis": axis}
    level = {"x": {**x, "field": "middle"}, "y": {**y, "field": "share"}}
    shares = {
        "data": {"values": values},
        "layer": [
            {
                "mark": {"type": "rect", "color": colour, "opacity": 0.13, "xOffset": 1, "x2Offset": -1},
                "encoding": {
                    "x": {**x, "field": "start"},
                    "x2": {"field": "end"},
                    "y": {**y, "field": "low"},
                    "y2": {"field": "high"},
                },
            },
            {"mark": {"type": "line", "color": colour, "strokeWidth": 2.5}, "encoding": level},
            {"mark": {"type": "circle", "color": colour, "size": 70, "opacity": 1}, "encoding": level},
        ],
    }
    layers = [shares, _reward_layer(points, x)] if points else [shares]
    return draw({"width": 930, "height": 270, "layer": layers, "resolve": {"scale": {"y": "independent"}}})


def step_axis(domain: list[float] | None, ticks: int = 10) -> Spec:
    scale = {"nice": False, "zero": False} | ({"domain": domain} if domain else {})
    axis = {"title": "Training step", "grid": False, "tickCount": ticks, "tickMinStep": 1, "format": ",d"}
    return {"type": "quantitative", "scale": scale, "axis": axis}


def _reward_layer(points: Sequence[dict[str, float]], x: Spec) -> Spec:
    axis = {"title": "Mean reward", "titleColor": REWARD, "orient": "right", "grid": False, "tickCount": 5}
    return {
        "data": {"values": list(points)},
        "mark": {"type": "line", "color": REWARD, "strokeWidth": 2, "clip": True, "strokeDash": [5, 3]},
        "encoding": {"x": {**x, "field": "step"}, "y": {"field": "reward", "type": "quantitative", "axis": axis}},
    }
