"""The steps and the history, as one reader may see them."""

from dataclasses import dataclass
from datetime import datetime

from accounts.models import User
from findings.register.access import READERS
from lifecycle.stages.access import may_read_details
from lifecycle.stages.freezes import freezes_of
from lifecycle.stages.models import StageChange
from lifecycle.stages.needs import Need, a_fix, needs_of, no_serious_finding
from lifecycle.stages.signatures import SIGNATURES
from scopes.access import may
from scopes.models import Environment, Stage

STEPS = {
    Stage.DESIGN: "Design",
    Stage.RED_TEAM: "Red team",
    Stage.PORTFOLIO: "Portfolio review",
    Stage.CLEARED: "Cleared for training",
    Stage.AUDIT: "Audit",
}
UNSIGNED_NEEDS = {Stage.CLEARED: "The three signatures above", Stage.AUDIT: "An audit that starts after it is cleared"}


@dataclass(frozen=True)
class Entry:
    what: str
    who: str
    at: datetime
    version: int
    note: str
    single_person_mode: bool


@dataclass(frozen=True)
class StepProgress:
    stage: Stage
    title: str
    is_open: bool
    done: Entry | None
    needs: list[Need]


@dataclass(frozen=True)
class Progress:
    steps: list[StepProgress]
    history: list[Entry]  # Newest first.
    halts: list[Entry]  # Why it was sent back, frozen or retired, while that still holds.


def progress_of(environment: Environment, reader: User) -> Progress:
    history: list[Entry] = []
    halts: list[Entry] = []
    done: dict[str, Entry] = {}
    holding = freezes_of(environment).holding
    for change in environment.stage_changes.select_related("actor", "version"):
        history.append(entry := _entry(change, reader))
        if change.stage == Stage.FROZEN:  # The signatures are kept in mind, in case the freeze is lifted.
            halts = [*halts, entry] if change in holding else halts
            continue
        if change.kind == StageChange.Kind.WITHDRAWN:
            continue
        if change.kind == StageChange.Kind.LIFTED:
            done = {} if change.stage == Stage.DESIGN else done
            continue
        is_halt = change.kind in (StageChange.Kind.SENT_BACK, StageChange.Kind.RETIRED)
        halts = [*halts, entry] if is_halt else []
        match change.stage:
            case Stage.RED_TEAM:
                done = {Stage.DESIGN: entry}
            case Stage.PORTFOLIO:
                done[Stage.RED_TEAM] = entry
            case Stage.CLEARED:
                done[Stage.PORTFOLIO] = done[Stage.CLEARED] = entry
            case Stage.AUDIT:
                done[Stage.AUDIT] = entry
            case _:
                done = {}
    if environment.stage == Stage.FROZEN:
        done = {}
    open_step = {Stage.FROZEN: Stage.DESIGN, Stage.CLEARED: Stage.AUDIT}.get(
        Stage(environment.stage), environment.stage
    )
    steps = [
        StepProgress(step, title, step == open_step, done.get(step), _needs(environment, step, reader))
        for step, title in STEPS.items()
    ]
    return Progress(steps, history[::-1], halts)


def _needs(environment: Environment, step: Stage, reader: User) -> list[Need]:
    last = SIGNATURES[step].needed if step in SIGNATURES else UNSIGNED_NEEDS[step]
    return [*_checks(environment, step, reader), Need(last, is_met=False)]


def _checks(environment: Environment, step: Stage, reader: User) -> list[Need]:
    if step == Stage.RED_TEAM and not all(need.is_met for need in a_fix(environment)):
        return []  # What was done for the frozen version will not count for its fix.
    if may_read_details(reader, step):
        return needs_of(environment, step)
    # Of the portfolio review's needs, this one is the designer's to meet, and tells of no other environment.
    return list(no_serious_finding(environment)) if may(reader, environment, *READERS) else []


def _entry(change: StageChange, reader: User) -> Entry:
    is_signed = change.kind == StageChange.Kind.SIGNED
    return Entry(
        what=SIGNATURES[change.left].done if is_signed else change.get_kind_display(),
        who=change.actor.name if change.actor else "the platform",
        at=change.created_at,
        version=change.version.number,
        note=change.note if not is_signed or may_read_details(reader, change.left) else "",
        single_person_mode=change.single_person_mode,
    )
