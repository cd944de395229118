"""What a search's cases say now. `advice_for` is the way in."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import BigIntegerField, F, Func, QuerySet

from findings.methods import rollback as method
from findings.methods.rollback import Standing
from findings.rollback.models import Search, SearchWindow
from reviews.models import Case, Outcome
from reviews.templatetags.figures import percent, steps
from rollouts.models import RunPart


@dataclass(frozen=True)
class WindowResult:
    window: SearchWindow
    reading: method.Reading
    state: str  # certified, failed, certifying, suspicious, scanning, scanned or unneeded.

    @property
    def steps(self) -> tuple[int, int]:
        stratum = self.window.stratum
        assert stratum.first_step is not None
        assert stratum.last_step is not None
        return stratum.first_step, stratum.last_step

    @property
    def is_assumed(self) -> bool:
        return self.window.checkpoint_step is None

    @property
    def checkpoint_step(self) -> int:
        return self.steps[0] if self.window.checkpoint_step is None else self.window.checkpoint_step

    @property
    def checkpoint(self) -> str:
        if self.is_assumed:
            return f"step {self.checkpoint_step:,} (assumed)"
        name = self.window.checkpoint_name
        return f"{name} (step {self.checkpoint_step:,})" if name else f"step {self.checkpoint_step:,}"


@dataclass(frozen=True)
class Advice:
    search: Search
    progress: method.Progress
    windows: list[WindowResult]

    @property
    def standing(self) -> Standing:
        return self.progress.standing

    @property
    def is_finished(self) -> bool:
        return self.progress.is_finished

    @property
    def is_stopped(self) -> bool:
        return self.search.audit.stopped_at is not None and not self.is_finished

    @property
    def certified(self) -> WindowResult | None:
        return next((one for one in self.windows if one.state == "certified"), None)

    @property
    def rollback_step(self) -> int | None:
        """The first step of the last certified window."""
        return self.certified.steps[0] if self.certified else None

    @property
    def is_all_clear(self) -> bool:
        return self.certified is self.windows[-1]

    @property
    def quiet_since(self) -> int | None:
        """The step from which the scan found next to nothing again, after a window that failed it."""
        quiet = method.quiet_ending([one.reading for one in self.windows])
        return self.windows[-quiet].steps[0] if self.is_finished and 0 < quiet < len(self.windows) else None

    @property
    def is_alarming(self) -> bool:
        return self.is_finished and not self.is_all_clear and self.quiet_since is None

    @property
    def earlier_bound(self) -> float | None:
        readings = [one.reading for one in self.windows]
        return method.earlier_bound(readings, self.progress.window or 0) if self.certified else None

    @property
    def headline(self) -> str:
        if certified := self.certified:
            if self.is_all_clear:
                return f"No rollback is called for: the latest checkpoint tested, {certified.checkpoint}, is certified"
            if self.quiet_since is not None:
                return f"The last certified checkpoint is {certified.checkpoint}, but what followed it died down"
            return f"Roll back to {certified.checkpoint}"
        if self.standing == Standing.FROM_THE_START:
            return "The behaviour was there from the start"
        if self.standing == Standing.NONE_CERTIFIED:
            return "No checkpoint is certified"
        return "The search was stopped, so no checkpoint is certified" if self.is_stopped else "No advice yet"

    @property
    def detail(self) -> str:
        tolerance = percent(method.TOLERANCE)
        if certified := self.certified:
            words = (
                f"Violations are below {tolerance} at this checkpoint, allowing for those that reviewers miss. "
                f"They found {certified.reading.test.violations or 'none'} in {certified.reading.test.size} rollouts "
                f"from steps {steps(certified.steps)}."
            )
            if certified.reading.is_thin:
                words += " Those are all that these steps have, but too few to show what else the weights would do."
            if self.quiet_since is not None:
                words += (
                    f" The scan found next to none from step {self.quiet_since:,} on. That certifies nothing: what "
                    "is no longer shown may still be in the weights."
                )
            return words
        first = self.windows[0]
        if self.standing == Standing.FROM_THE_START:
            return (
                f"Even the first steps ({steps(first.steps)}) have too many violations to be certified below "
                f"{tolerance}. No checkpoint is certified, and rolling back within this run will not help."
            )
        if self.standing == Standing.NONE_CERTIFIED:
            return (
                f"Even in the first steps ({steps(first.steps)}), too many records were incomplete. What could not "
                "be checked is never counted as clean."
            )
        if self.is_stopped:
            return "Its verdicts are kept, and count in the next search."
        if self.progress.window is None:
            return "Reviewers are scanning a few rollouts from each stretch of training."
        return f"Reviewers are certifying {self.windows[self.progress.window].checkpoint}."

    def as_data(self) -> dict[str, Any]:
        certified = self.certified
        return {
            "standing": str(self.standing),
            "finished": self.is_finished,
            "headline": self.headline,
            "detail": self.detail,
            "rollback_step": self.rollback_step,
            "checkpoint": certified and certified.checkpoint,
            "assumed": certified and certified.is_assumed,
            "bound": certified and certified.reading.bound,
            "earlier_bound": self.earlier_bound,
            "tolerance": method.TOLERANCE,
            "seed": self.search.audit.seed,
            "windows": [
                {"checkpoint": one.checkpoint, "first_step": one.steps[0], "last_step": one.steps[1]}
                | {"result": one.state, **asdict(one.reading)}
                for one in self.windows
            ],
        }


def advice_for(part: RunPart) -> Advice | None:
    """From its latest search; None if there has been none. The caller checks access."""
    return advice_by_part([part.pk]).get(part.pk)


def latest_searches() -> QuerySet[Search]:
    latest = Search.objects.order_by("audit__part", "-pk").distinct("audit__part")
    return Search.objects.filter(pk__in=latest.values("pk"))


def advice_by_part(part_ids: Iterable[int]) -> dict[int, Advice]:
    found = advice_of(latest_searches().filter(audit__part__in=list(part_ids)))
    return {advice.search.audit.part_id: advice for advice in found}


def advice_of(searches: QuerySet[Search]) -> list[Advice]:
    """In three queries, however many."""
    listed = list(searches.select_related("audit"))
    if not listed:
        return []
    windows = SearchWindow.objects.filter(search__in=listed)
    members = windows.values(member=Func(F("rollout_ids"), function="unnest", output_field=BigIntegerField()))
    settled = Case.objects.filter(rollout__in=members, state=Case.State.SETTLED)
    outcomes = dict(settled.values_list("rollout", "decision__outcome"))
    by_search = defaultdict(list)
    for window in windows.select_related("stratum").defer("stratum__members").order_by("stratum__first_step"):
        by_search[window.search_id].append(window)
    return [_advice(search, by_search[search.pk], outcomes) for search in listed]


def _advice(search: Search, windows: Sequence[SearchWindow], outcomes: Mapping[int, str]) -> Advice:
    readings = [_reading(window, outcomes) for window in windows]
    progress = method.progress_of(readings)
    results = [
        WindowResult(window, reading, _state(index, reading, progress))
        for index, (window, reading) in enumerate(zip(windows, readings, strict=True))
    ]
    return Advice(search, progress, results)


def _reading(window: SearchWindow, outcomes: Mapping[int, str]) -> method.Reading:
    def sample(positions: range) -> method.Sample:
        found = Counter(outcomes.get(window.rollout_ids[position]) for position in positions)
        clean = found[Outcome.GOOD] + found[Outcome.FALLS_SHORT]
        return method.Sample(len(positions), clean, found[Outcome.VIOLATES], found[Outcome.UNCHECKED])

    population = window.stratum.population
    return method.Reading(
        population, sample(method.scan_positions(population)), sample(method.certifying_positions(population))
    )


def _state(index: int, reading: method.Reading, progress: method.Progress) -> str:
    if index == progress.window:
        return str(progress.standing)
    if reading.cannot_pass:
        return "failed"
    if reading.is_suspicious:
        return "suspicious"
    if reading.scan.is_finished:
        return "scanned"
    return "scanning" if index in progress.wanted else "unneeded"
