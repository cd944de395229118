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

Kind = StageChange.Kind
STEPS = {
    Stage.DESIGN: "Design",
    Stage.RED_TEAM: "Red team",
    Stage.PORTFOLIO: "Portfolio review",
    Stage.CLEARED: "Cleared for training",
    Stage.AUDIT: "Audit",
}
OPEN_STEP: dict[str, str] = {Stage.FROZEN: Stage.DESIGN, Stage.CLEARED: Stage.AUDIT}  # Otherwise the stage itself.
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
    changes = environment.stage_changes.select_related("actor", "version")
    entries = {change: _entry(change, reader) for change in changes}
    done = {} if environment.stage == Stage.FROZEN else _steps_done(entries)
    open_step = OPEN_STEP.get(environment.stage, environment.stage)
    steps = [
        StepProgress(step, title, step == open_step, done.get(step), _needs(environment, step, reader))
        for step, title in STEPS.items()
    ]
    return Progress(steps, list(reversed(entries.values())), _halts(entries, freezes_of(environment).holding))


def _steps_done(entries: dict[StageChange, Entry]) -> dict[str, Entry]:
    done: dict[str, Entry] = {}
    for change, entry in entries.items():
        is_resumed = change.kind == Kind.LIFTED and change.stage != Stage.DESIGN
        if change.stage == Stage.FROZEN or change.kind == Kind.WITHDRAWN or is_resumed:
            continue  # Signatures outlast a freeze that is lifted.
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
    return done


def _halts(entries: dict[StageChange, Entry], holding: list[StageChange]) -> list[Entry]:
    halts = []
    for change, entry in entries.items():
        if change in holding or change.kind in (Kind.SENT_BACK, Kind.RETIRED):
            halts.append(entry)
        elif change.kind not in (Kind.FROZEN, Kind.WITHDRAWN, Kind.LIFTED):
            halts = []
    return halts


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
    is_signed = change.kind == Kind.SIGNED
    return Entry(
        what=SIGNATURES[change.left].done if is_signed else change.get_kind_display(),
        who=change.actor.name if change.actor else "the platform",
        at=change.created_at,
        version=change.version.number,
        note=change.note if not is_signed or may_read_details(reader, change.left) else "",
        single_person_mode=change.single_person_mode,
    )
