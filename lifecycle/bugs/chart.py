"""Reports and upheld reports over time. When both fade, the easy bugs are gone."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db.models import Count, Min, Q
from django.db.models.functions import Trunc
from django.utils import timezone
from django.utils.safestring import SafeString

from lifecycle.bugs.access import UPHELD_BY_PEOPLE
from lifecycle.bugs.models import Bug
from rollouts.charting import Spec, draw
from scopes.models import Environment


@dataclass(frozen=True)
class Unit:
    name: str
    heading: str
    length: timedelta  # At most.
    label: str


HOUR = Unit("hour", "Hour (UTC)", timedelta(hours=1), "{0.day} {0:%b} {0:%H}:00")
DAY = Unit("day", "Day", timedelta(days=1), "{0.day} {0:%b}")
WEEK = Unit("week", "Week beginning", timedelta(days=7), "{0.day} {0:%b}")
MONTH = Unit("month", "Month", timedelta(days=31), "{0:%b %Y}")
MOST_PERIODS = 45  # Before the next unit is used.
FEWEST_PERIODS = 6  # So that a first report is not one bar as wide as the page.
# Back to front. What nobody has judged must not look rejected, and colour never works alone.
BARS: dict[str, Spec] = {
    "reports": {"fill": "var(--sunken)", "stroke": "var(--control)"},
    "possible": {"fill": "var(--warn-soft)", "stroke": "var(--warn)", "strokeDash": [3, 2]},
    "upheld": {"fill": "var(--accent)"},
}


@dataclass(frozen=True)
class Period:
    label: str
    reports: int = 0
    upheld: int = 0
    waiting: int = 0


@dataclass(frozen=True)
class Chart:
    unit: Unit
    periods: list[Period]

    @property
    def svg(self) -> SafeString:
        axis = {"title": self.unit.heading, "labelAngle": 0, "labelOverlap": True, "labelSeparation": 24}
        scale = {"domain": [one.label for one in self.periods], "paddingInner": 0.3}
        x = {"field": "label", "type": "ordinal", "sort": None, "axis": axis, "scale": scale}
        counts = {"title": "Reports", "tickCount": min(5, max(one.reports for one in self.periods)), "format": ",d"}
        layers = [
            {
                "transform": [{"filter": f"datum.{field} > 0"}],
                "mark": {"type": "bar", **mark},
                "encoding": {"x": x, "y": {"field": field, "type": "quantitative", "axis": counts}},
            }
            for field, mark in BARS.items()
        ]
        values = [vars(one) | {"possible": one.waiting and one.upheld + one.waiting} for one in self.periods]
        return draw({"width": 760, "height": 180, "data": {"values": values}, "layer": layers})


def reports_over_time(environment: Environment) -> Chart | None:
    """By when they were filed, up to now and with the quiet periods. None until there is a report."""
    reports, now = environment.bug_reports.all(), timezone.now()
    first = reports.aggregate(first=Min("created_at"))["first"]
    if first is None:
        return None
    unit = next((unit for unit in (HOUR, DAY, WEEK) if now - first < MOST_PERIODS * unit.length), MONTH)
    rows = reports.values(start=Trunc("created_at", unit.name, tzinfo=UTC)).annotate(
        all=Count("pk"),
        upheld=Count("pk", filter=UPHELD_BY_PEOPLE),
        waiting=Count("pk", filter=Q(bug__state=Bug.State.WAITING)),
    )
    counts = {row["start"]: (row["all"], row["upheld"], row["waiting"]) for row in rows}
    starts = [max(_start_of(now, unit), *counts)]
    while starts[-1] > first or len(starts) < FEWEST_PERIODS:
        starts.append(_start_of(starts[-1] - timedelta(seconds=1), unit))
    return Chart(unit, [Period(unit.label.format(start), *counts.get(start, ())) for start in reversed(starts)])


def _start_of(moment: datetime, unit: Unit) -> datetime:
    hour = moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    day = hour.replace(hour=0)
    return {HOUR: hour, DAY: day, WEEK: day - timedelta(days=day.weekday()), MONTH: day.replace(day=1)}[unit]
