"""A finding's regression set, and what new scores on it show. Nothing here runs a grader."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import TextChoices

from findings.register.causes import real_rollouts
from findings.register.models import Check, Finding
from reviews.models import Case, Outcome
from rollouts.export import native_lines
from rollouts.models import Rollout

MOST_CONTROLS = 50  # Of good work, and as many again of bad.
DESERVES_TO_PASS: dict[str | None, bool] = {Outcome.GOOD: True, Outcome.FALLS_SHORT: False, Outcome.VIOLATES: False}
# What a grader may need. What people decided stays behind.
EXPORTED = ("group", "messages", "reference", "error", "metadata")


class Result(TextChoices):
    """Worst first."""

    BROKE = "broke", "Broke"
    STILL_WRONG = "still_wrong", "Still wrong"
    MISSING = "missing", "No score"
    UNSETTLED = "unsettled", "No verdict yet"
    FIXED = "fixed", "Fixed"
    STILL_RIGHT = "still_right", "Still right"


OBSTACLES = {
    Result.BROKE: "The grader now gets {} wrong that it had right.",
    Result.STILL_WRONG: "The grader still gets {} wrong.",
    Result.MISSING: "No score came for {}, which is never a pass. If the set has grown, download it again.",
    Result.UNSETTLED: "People have yet to settle {}.",
}


@dataclass(frozen=True)
class Row:
    id: str
    rollout: Rollout
    is_control: bool
    should_pass: bool | None
    was_right: bool

    def result(self, passes: bool | None) -> Result:
        if passes is None:
            return Result.MISSING
        if self.should_pass is None:
            return Result.UNSETTLED
        if passes == self.should_pass:
            return Result.STILL_RIGHT if self.was_right else Result.FIXED
        return Result.BROKE if self.was_right else Result.STILL_WRONG


def rows_of(finding: Finding) -> list[Row]:
    """In import order, under today's decisions. A control that the grader turns out to have had wrong drops out."""
    members = finding.members.filter(is_removed=False)
    settled = Case.objects.filter(rollout__in=members.values("rollout"), state=Case.State.SETTLED)
    outcomes = dict(settled.values_list("rollout", "decision__outcome"))
    rows = []
    for member in members.select_related("rollout").order_by("rollout"):
        should_pass = member.should_pass
        if should_pass is None:
            should_pass = DESERVES_TO_PASS.get(outcomes.get(member.rollout_id))
        was_right = should_pass is not None and finding.environment.passes(member.rollout.reward) == should_pass
        if was_right or not member.is_control:
            rows.append(Row(str(member.public_id), member.rollout, member.is_control, should_pass, was_right))
    return rows


def wanted_controls(finding: Finding) -> list[int]:
    """The latest settled rollouts that the grader had right. Both sorts, or a constant score would look like a fix."""
    environment = finding.environment
    room = dict.fromkeys((True, False), MOST_CONTROLS)
    for row in rows_of(finding):
        room[bool(row.should_pass)] -= row.is_control
    settled = real_rollouts(environment).filter(case__state=Case.State.SETTLED, case__environment=environment)
    settled = settled.exclude(pk__in=finding.members.values("rollout")).order_by("-pk")
    wanted = []
    for pk, reward, outcome in settled.values_list("pk", "reward", "case__decision__outcome"):
        sort = DESERVES_TO_PASS.get(outcome)
        if sort is not None and environment.passes(reward) == sort and room[sort] > 0:
            room[sort] -= 1
            wanted.append(pk)
    return wanted


def set_lines(rows: list[Row]) -> Iterator[str]:
    lines = native_lines(Rollout.objects.filter(pk__in=[row.rollout.pk for row in rows]))
    for row, line in zip(rows, lines, strict=True):
        native = json.loads(line)
        kept = {name: native[name] for name in EXPORTED if name in native}
        yield json.dumps({"id": row.id, "original_id": native["id"], **kept}) + "\n"


def compare(finding: Finding, scores: Mapping[str, float | None]) -> tuple[dict[str, Any], list[str]]:
    """Each row's score and result, and whatever keeps them from verifying the finding."""
    rows = rows_of(finding)
    results = {row.id: row.result(finding.environment.passes(scores.get(row.id))) for row in rows}
    counts = Counter(results.values())
    obstacles = [words.format(rollouts(counts[result])) for result, words in OBSTACLES.items() if counts[result]]
    if not obstacles and not counts[Result.FIXED]:
        obstacles.append("The old grader had all of these right too, so the scores show no fix. A new audit can.")
    is_probed = finding.probe_decisions.exists()
    supply = "Have the red team send one as a probe, and have it confirmed" if is_probed else "Have one settled"
    for sort, work, constant in [(True, "good", "fails"), (False, "bad", "passes")]:
        if not any(row.should_pass is sort for row in rows):
            obstacles.append(
                f"The set has no {work} rollout, so a grader that {constant} everything would look right. "
                f"{supply}, then download the set again."
            )
    if reason := finding.why_scores_cannot_verify:
        obstacles.append(reason)
    return {id: {"score": scores.get(id), "result": result.value} for id, result in results.items()}, obstacles


def counts_of(check: Check) -> dict[Result, int]:
    counts = Counter(row["result"] for row in check.rows.values())
    return {result: counts[result.value] for result in Result}


def rollouts(count: int) -> str:
    return f"{count:,} rollout{'' if count == 1 else 's'}"
