from django.utils.safestring import SafeString

from reviews.calibration.scores import Timeline
from rollouts.charting import draw

# The shape differs too, so that colour never works alone.
SERIES = [("catch", "var(--accent)", "circle", -6), ("false_alarm", "var(--warn)", "square", 6)]


def rates_chart(timeline: Timeline) -> SafeString | None:
    """Both rates by period, each with its interval. None until there are two periods to compare."""
    if sum(bool(scores.catch or scores.false_alarm) for _, scores in timeline.periods) < 2:
        return None
    names = [
        f"{start:%b %Y}" if timeline.unit == "Month" else f"{start.day} {start:%b}" for start, _ in timeline.periods
    ]
    title = "Week beginning" if timeline.unit == "Week" else timeline.unit
    axis = {"title": title, "labelAngle": 0, "labelOverlap": True}
    x = {"field": "period", "type": "ordinal", "scale": {"domain": names}, "sort": None, "axis": axis}
    y = {"type": "quantitative", "scale": {"domain": [0, 1]}, "axis": {"format": ".0%", "tickCount": 5, "title": None}}
    layers = []
    for field, colour, shape, offset in SERIES:
        values = [
            {"period": name, "share": found.share, "low": found.low, "high": found.high}
            for name, (_, scores) in zip(names, timeline.periods, strict=True)
            if (found := getattr(scores, field))
        ]
        level = {"x": x, "y": {**y, "field": "share"}}
        span = {"x": x, "y": {**y, "field": "low"}, "y2": {"field": "high"}}
        marks = [
            ({"type": "rule", "strokeWidth": 6, "opacity": 0.25}, span),
            ({"type": "line", "strokeWidth": 2}, level),
            ({"type": shape, "size": 80, "opacity": 1}, level),
        ]
        layers += [
            {"data": {"values": values}, "mark": {**mark, "color": colour, "xOffset": offset}, "encoding": encoding}
            for mark, encoding in marks
        ]
    return draw({"width": 680, "height": 200, "layer": layers})
