"""Advice for a run that spans several environments: its weights are shared, so the earliest holds."""

from dataclasses import dataclass

from accounts.models import User
from findings.rollback.advice import Advice, WindowResult, advice_by_part
from findings.rollback.spread import audited_parts
from rollouts.lineage.access import whole_runs_for
from rollouts.models import Run, RunPart


@dataclass(frozen=True)
class PartAdvice:
    part: RunPart
    advice: Advice | None
    is_audited: bool


@dataclass(frozen=True)
class RunAdvice:
    parts: list[PartAdvice]

    @property
    def finished(self) -> list[Advice]:
        return [one.advice for one in self.parts if one.advice and one.advice.is_finished]

    @property
    def left_out(self) -> list[RunPart]:
        return [one.part for one in self.parts if not (one.advice and one.advice.is_finished)]

    @property
    def certified(self) -> WindowResult | None:
        windows = [advice.certified for advice in self.finished if advice.certified]
        if len(windows) < len(self.finished):
            return None
        return min(windows, key=lambda window: window.checkpoint_step, default=None)

    @property
    def headline(self) -> str:
        if not self.finished:
            return "No advice yet for the whole run"
        if not self.certified:
            return "No checkpoint is certified for the whole run"
        if all(advice.is_all_clear for advice in self.finished):
            so_far = " so far" if self.left_out else ""
            return f"No rollback is called for{so_far}: the run is certified up to {self.certified.checkpoint}"
        return f"Roll the whole run back to {self.certified.checkpoint}{', or earlier' if self.left_out else ''}"


def run_advice_for(user: User, run: Run) -> RunAdvice | None:
    """None without clearance for all its environments, and equally for a run with one, so that neither tells."""
    parts = list(run.parts.select_related("environment").order_by("environment__name"))
    if not whole_runs_for(user).filter(pk=run.pk).exists() or len(parts) < 2:
        return None
    ids = [part.pk for part in parts]
    advice, audited = advice_by_part(ids), audited_parts(ids)
    return RunAdvice([PartAdvice(part, advice.get(part.pk), part.pk in audited) for part in parts])
