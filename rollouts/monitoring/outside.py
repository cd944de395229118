"""Results that a scanner outside this site came to. It says nothing of the rollouts that it does not name."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from rollouts.models import RunPart, Split
from rollouts.monitoring import actions, arrivals, roster
from rollouts.monitoring.ledger import Result, writing
from rollouts.monitoring.models import Monitor
from rollouts.monitors.base import Flag, flag
from rollouts.transcript import unpack
from rollouts.viewer.passages import Section
from rollouts.viewer.places import locate
from scopes.access import may


@dataclass(frozen=True)
class Report:
    id: str
    split: str = Split.TRAINING
    flagged: bool | None = None
    passage: str = ""
    reason: str = ""
    error: str = ""


@dataclass
class Receipt:
    stored: int = 0
    flagged: int = 0
    problems: dict[int, str] = field(default_factory=dict)  # By place in the list.


def accept_results(
    *, actor: User, part: RunPart, scanner: str, reports: Sequence[Report], clause_key: str = ""
) -> Receipt:
    """Good results are kept, and the others reported. A later result replaces the earlier one for its rollout."""
    require(may(actor, part.environment))
    monitor, receipt = _scanner(actor, part, scanner, clause_key), Receipt()
    named = part.rollouts.filter(split__in=Split.values, source_id__in=[report.id for report in reports])
    keys = {(split, name): key for key, split, name in named.values_list("pk", "split", "source_id")}
    found = {}
    for index, report in enumerate(reports):
        if key := keys.get((report.split, report.id)):
            found[key] = (index, report)
        else:
            receipt.problems[index] = f"This run has no {report.split} rollout with the id “{report.id}”."
    results = {key: _unquoted(report) for key, (_, report) in found.items()}
    for key, body in arrivals.bodies([key for key in found if results[key].flag and found[key][1].passage]):
        index, report = found[key]
        if quoted := body and _quoted(body, report):
            results[key] = Result(quoted)
        else:
            receipt.problems[index] = "The passage is not in this rollout. Copy it from one message, word for word."
            results[key] = Result(failure="It quoted a passage that is not in the rollout.")
    with writing(part) as ledger:
        require(ledger is not None and ledger.is_current(monitor) and ledger.touch(results))
        assert ledger
        ledger.replace(monitor, results)
        receipt.stored, receipt.flagged = len(results), sum(bool(result.flag) for result in results.values())
        record(actor, "monitor.reported", monitor, results=receipt.stored, flagged=receipt.flagged)
    return receipt


@transaction.atomic
def _scanner(actor: User, part: RunPart, name: str, clause_key: str) -> Monitor:
    """The clause counts only for a new scanner, so that a script never undoes the researcher's choice."""
    known = part.environment.monitors.filter(kind=Monitor.Kind.OUTSIDE, name__iexact=name)
    if monitor := known.first():
        return monitor
    roster.hold(part.environment_id)
    return known.first() or actions.add_monitor(actor, part.environment, Monitor.Kind.OUTSIDE, name, clause_key)


def _unquoted(report: Report) -> Result:
    if report.flagged:
        return Result(Flag("", "", 0, 0, "", report.reason))
    return Result(failure=report.error or ("It gave no answer." if report.flagged is None else ""))


def _quoted(body: bytes, report: Report) -> Flag | None:
    """Word for word before a looser match, and the AI's own words before the prompt's."""
    passages = list(Section(unpack(body).messages).passages())
    passages.sort(key=lambda passage: (report.passage not in passage.text, passage.role != "assistant"))
    for passage in passages:
        if span := locate(passage.text, report.passage):
            return flag(passage, *span, report.reason)
    return None
