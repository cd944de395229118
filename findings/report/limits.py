"""What an audit did not check, and what weakens the rest. Each line is a count and what it counts."""

from typing import Any

from findings.audits.reading import caveats_of
from findings.results import Result, effort_of
from findings.runs.curves import Curves
from reviews.actions.audits import later_arrivals
from reviews.actions.priority import left_behind
from reviews.models import Audit


def limits_of(audit: Audit, result: Result, curves: Curves | None) -> list[dict[str, Any]]:
    """Lines with a count of nothing are left out."""
    caveats, effort = caveats_of(audit, result), effort_of(audit)
    unread = sum(stratum.population for stratum, rows in result.by_stratum.items() if not rows)
    unsampled = result.overall.population - len(result.rows)
    other_split = audit.part.rollouts.exclude(split=audit.split).count()
    lines = {
        "unsampled": (unsampled, "Rollouts outside the sample. The estimate covers them, but a rare flaw can hide."),
        "unread_strata": (unread, "Rollouts in strata of which nothing was read. The intervals allow for anything."),
        "later": (later_arrivals(audit).count(), "Rollouts that arrived after the draw. The estimate leaves them out."),
        "other_split": (other_split, f"Rollouts of the run that are not {audit.split} rollouts. They are left out."),
        "not_reached": (caveats["not_reached"], "Sampled rollouts that review had not reached. They are left out."),
        "undecided": (caveats["undecided"], "Opened but undecided rollouts. The intervals allow for either outcome."),
        "incomplete": (caveats["incomplete"], "Incomplete records. The intervals allow for either outcome."),
        "unscored": (caveats["unscored"], "Reviewed rollouts with no reward, left out of the shares about the grader."),
        "unmonitored": (curves.unmonitored if curves else 0, "Rollouts at which no monitor has looked."),
        "flagged": (left_behind(audit).count(), "Flagged rollouts that training paid for, and that nobody has opened."),
        "stepless": (curves.stepless if curves else 0, "Rollouts with no step. The curves leave them out."),
        "single": (caveats["single"], "Rollouts settled by one auditor, who may err more than the intervals assume."),
        "by_researcher": (caveats["by_researcher"], "Rollouts settled by a researcher of the lab, not an outsider."),
        "other_scope": (caveats["other_scope"], "Rollouts settled under another version of the scope."),
        "unchecked": (effort["unchecked"], "Reviews given with no canary left to test the auditor's attention."),
        "unmeasured": (effort["unmeasured"], "Reviews by auditors who have met no flawed canary."),
        "voided": (effort["voided"], "Reviews by paused auditors. They do not count."),
        "simulated": (effort["simulated"], "Reviews by simulated auditors, not by people."),
    }
    return [{"key": key, "count": count, "text": text} for key, (count, text) in lines.items() if count]
