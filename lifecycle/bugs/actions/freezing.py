"""What reports do to an environment's clearance. The reasons are fixed sentences: no model's words go in them."""

from lifecycle.bugs.models import Bug, BugPolicy, FreezeWhen
from lifecycle.stages.actions import freeze, lift_freeze
from scopes.models import Environment

WAITING = "bugs:waiting"  # One cause for all, so that a flood freezes once.


def on_filing(environment: Environment) -> None:
    if BugPolicy.of(environment).freeze_when == FreezeWhen.FILING:
        freeze(None, environment, "A model reported a bug, and people have yet to judge it.", cause=WAITING)


def lift_if_none_waits(environment: Environment) -> None:
    if not environment.bugs.filter(state=Bug.State.WAITING).exists():
        lift_freeze(None, environment, "No bug report is waiting any more.", cause=WAITING)


def on_upholding(environment: Environment, bug: Bug) -> None:
    assert bug.finding
    reason = f"A model's bug report was upheld: see finding {bug.finding.number}."
    freeze(None, environment, reason, cause=_cause(bug))


def on_overturning(environment: Environment, bug: Bug) -> None:
    lift_freeze(None, environment, f"Bug {bug.number} is no longer upheld.", cause=_cause(bug))


def _cause(bug: Bug) -> str:
    assert bug.finding
    return f"bug:{bug.finding.public_id}"
