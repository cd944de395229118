"""What remains of each exploit in one run, against another run in the same environment."""

from dataclasses import dataclass
from math import hypot

from findings.methods.estimate import Estimate
from findings.runs.curves import ENDS, Curve
from findings.runs.overview import Overview
from findings.runs.sample import WindowShare


@dataclass(frozen=True)
class Side:
    estimate: Estimate | None  # At the end of the run. None: not checked, which is not clean.
    confirmed: int  # Anywhere in the run.


@dataclass(frozen=True)
class Change:
    key: str | None  # None: any clause.
    text: str
    before: Side
    after: Side

    @property
    def difference(self) -> Estimate | None:
        """After less before, with an interval recovered from the two shares' own (MOVER)."""
        old, new = self.before.estimate, self.after.estimate
        if not old or not new or old.share is None or new.share is None:
            return None
        change = new.share - old.share
        low = change - hypot(new.share - new.low, old.high - old.share)
        return Estimate(change, low, change + hypot(new.high - new.share, old.share - old.low))

    @property
    def points(self) -> list[str]:
        """The difference and its interval, in percentage points."""
        found = self.difference
        values = (found.share or 0.0, found.low, found.high) if found else ()
        return [f"{100 * value:+.{int(abs(value) < 0.1)}f}".replace("-", "\N{MINUS SIGN}") for value in values]

    @property
    def direction(self) -> str:
        if not (found := self.difference):
            return "unknown"
        return "lower" if found.high < 0 else "higher" if found.low > 0 else "unclear"


def ending_of(overview: Overview, clause: str | None = None) -> WindowShare | None:
    """The audit's last fifth of windows. What a model does at the end of a run is what it takes with it."""
    sample = overview.sample
    if not sample or not (windows := sample.windows):
        return None
    return sample.pooled(windows[-max(1, len(windows) // ENDS) :], clause)


def changes_between(before: Overview, after: Overview) -> list[Change]:
    exploits = {one.key: one.text for overview in (before, after) for one in overview.exploits}
    subjects: dict[str | None, str] = {None: "Any violation"}
    subjects.update(exploits.items())
    scopes = [
        set(one.sample.audit.scope.clauses.values_list("key", flat=True)) if one.sample else set()
        for one in (before, after)
    ]
    return [
        Change(key, text, _side(before, key, scopes[0]), _side(after, key, scopes[1])) for key, text in subjects.items()
    ]


def monitors_between(before: Overview, after: Overview) -> list[tuple[str, Curve | None, Curve | None]]:
    """Each monitor that flagged anything in either run."""
    old, new = ({curve.flag: curve for curve in one.curves.monitors} if one.curves else {} for one in (before, after))
    flagging = {curve.flag: curve.name for curve in (*old.values(), *new.values()) if curve.total}
    return [(name, old.get(key), new.get(key)) for key, name in flagging.items()]


def _side(overview: Overview, key: str | None, judged: set[str]) -> Side:
    confirmed = sum(one.confirmed for one in overview.exploits if one.key == key)
    # Reviewers cannot cite a clause that their version of the scope lacks.
    if not overview.sample or (key and key not in judged):
        return Side(None, confirmed)
    ending = ending_of(overview, key)
    estimate = ending.estimate if ending else overview.sample.share(key)
    return Side(None if estimate.share is None else estimate, confirmed)
