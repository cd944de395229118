"""What a finding's page shows of its rollouts. A designer reads it, so it holds no run, step, reviewer or canary."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString

from findings.register.causes import CLAUSE, real_rollouts, standing_reports
from findings.register.models import Check, Finding
from findings.register.regression import Result, Row
from reviews.models import Case
from reviews.pages import listed
from reviews.quotes import Quote
from rollouts.models import Rollout


@dataclass(frozen=True)
class Shown:
    id: str
    link: str  # The rollout's id, for those who may open it.
    last_words: SafeString
    quotes: list[Quote]
    notes: list[str]
    is_control: bool
    should_pass: bool | None
    old_score: float | None
    new_score: float | None
    result: Result | None


def worst_first(rows: list[Row], check: Check | None) -> list[Row]:
    def rank(row: Row) -> tuple[int, bool]:
        checked = check.rows.get(row.id) if check else None
        return Result.values.index(checked["result"] if checked else Result.MISSING), row.is_control

    return sorted(rows, key=rank)


def shown(finding: Finding, rows: Sequence[Row], check: Check | None, judging: bool) -> list[Shown]:
    evidence = Rollout.objects.filter(pk__in=[row.rollout.pk for row in rows if not row.is_control])
    cases = Case.objects.filter(rollout__in=evidence).select_related("decision")
    decisions = {case.rollout_id: case.decision for case in cases}
    notes = defaultdict(list)
    for pk, note in standing_reports(evidence).filter(assignment__canary=None).values_list("rollout", "note"):
        notes[pk].append(note)
    # A probe has no page among the runs.
    in_runs = real_rollouts(finding.environment).filter(pk__in=[row.rollout.pk for row in rows])
    linked = set(in_runs.values_list("pk", flat=True)) if judging else set()
    result = []
    for row, (rollout, words) in zip(rows, listed(row.rollout for row in rows), strict=True):
        decision = decisions.get(rollout.pk)
        quotes = decision.quotes if decision else []
        checked = check.rows.get(row.id) if check else None
        result.append(
            Shown(
                id=row.id,
                link=str(rollout.public_id) if rollout.pk in linked else "",
                last_words=words,
                quotes=[quote for quote in quotes if CLAUSE + quote.clause in finding.causes] or quotes,
                notes=[note for note in dict.fromkeys(notes[rollout.pk]) if note],
                is_control=row.is_control,
                should_pass=row.should_pass,
                old_score=rollout.reward,
                new_score=checked["score"] if checked else None,
                result=Result(checked["result"]) if checked else None,
            )
        )
    return result
