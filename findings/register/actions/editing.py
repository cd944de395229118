"""Opening a finding, and saying what it is and where it stands."""

from collections.abc import Collection, Iterable
from typing import Any, LiteralString

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import require
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.webhooks.actions import announce
from findings.register.access import may_judge, possible_owners
from findings.register.actions.history import log, path_of, tell
from findings.register.actions.rules import check_unresolved, lock, lock_unresolved
from findings.register.actions.sets import add_controls, add_members
from findings.register.causes import suggestions_for
from findings.register.models import Finding, Fix, Kind, Severity, State
from rollouts.models import Rollout
from scopes.actions.rules import lock_unchecked
from scopes.models import Environment

LABELS = {
    "title": "What is wrong",
    "kind": "Kind",
    "severity": "Severity",
    "may_teach": "What it may teach",
    "fix": "What to fix",
    "fix_note": "How to fix it",
    "owner": "Owner",
}
DESIGNERS_FIELDS = ("fix", "fix_note", "owner")


@transaction.atomic
def open_finding(
    *,
    actor: User | None,
    environment: Environment,
    key: str,
    title: str,
    kind: str,
    severity: int = Severity.MEDIUM,
    may_teach: str = "",
    fix: str = "",
    fix_note: str = "",
    owner: User | None = None,
    cause: str = "",
    evidence: Iterable[Rollout] = (),
    should_pass: bool | None = None,
    version: int = 0,
) -> Finding:
    """Once per `key`. With no actor the platform opens it, and the caller has checked who set that off.

    `cause` gathers a suggestion's rollouts. `evidence` adds others, such as that of an upheld bug report; for those
    `should_pass` stands in for a decision. `version` is one known to have the flaw, where no rollout says so.
    """
    require(actor is None or may_judge(actor, environment))
    environment = lock_unchecked(environment.pk)
    if existing := environment.findings.filter(key=key).first():
        return existing
    finding = Finding(
        environment=environment,
        number=environment.findings.count() + 1,
        key=key,
        causes=[cause] if cause else [],
        version=version,
        title=title.strip(),
        kind=kind,
        severity=severity,
        may_teach=may_teach,
        fix=fix,
        fix_note=fix_note,
        owner=owner,
    )
    _validate(finding, LABELS)
    suggested = _suggested(environment, cause) if cause else set()
    finding.save()
    add_members(finding, [rollout.pk for rollout in evidence], should_pass)
    add_members(finding, suggested)
    add_controls(finding)
    finding.version = finding.version or environment.current_version().number
    entry = log(actor, finding, "opened", "Opened it", _described(finding, filter(finding.serializable_value, LABELS)))
    headline: LiteralString = "A finding was opened."
    announce(
        "finding.opened",
        key=f"finding:{finding.public_id}",
        tier=environment.tier,
        headline=headline,
        path=path_of(finding),
        environment=environment.public_id,
        finding=finding.public_id,
    )
    tell(entry, headline)
    return finding


@transaction.atomic
def add_probe(
    *,
    finding: Finding,
    rollout: Rollout | None,
    should_pass: bool | None,
    version: int,
    severity: int,
    note: str,
    opened_it: bool,
) -> None:
    """For a red team's confirmed probe, or a hole with no rollout. The caller has checked who confirmed it."""
    finding = Finding.objects.select_for_update(no_key=True).get(pk=finding.pk)
    check_unresolved(finding)
    if rollout:
        finding.members.get_or_create(rollout=rollout, defaults={"should_pass": should_pass})
    outlived_the_fix = finding.state == State.FIXED and version > finding.version
    if outlived_the_fix:
        finding.state = State.OPEN
    finding.version, finding.severity = max(finding.version, version), max(finding.severity, severity)
    _validate(finding, ())
    summary = f"Added what the red team found on version {version}" + (", so it is open again" * outlived_the_fix)
    entry = log(None, finding, "gathered", summary, note)
    if not opened_it:
        tell(entry, "The red team added to a finding.")


@transaction.atomic
def revise(*, actor: User, finding: Finding, **fields: Any) -> None:
    finding = lock_unresolved(actor, finding)
    require(set(fields) <= set(LABELS if may_judge(actor, finding.environment) else DESIGNERS_FIELDS))
    changed = [name for name in LABELS if name in fields and getattr(finding, name) != fields[name]]
    for name in changed:
        setattr(finding, name, fields[name])
    if changed:
        _validate(finding, changed)
        entry = log(actor, finding, "revised", "Changed it", _described(finding, changed))
        if "owner" in changed and finding.owner and finding.owner != actor:
            notify([finding.owner], key=f"finding:{entry.pk}", headline="A finding is yours.", path=path_of(finding))


@transaction.atomic
def move(*, actor: User, finding: Finding, state: str, note: str = "") -> None:
    """To any state but verified, which only evidence gives."""
    finding = lock(actor, finding)
    if state not in State.values or state == State.VERIFIED:
        raise ValidationError("Only a regression check or a new audit verifies a finding.")
    if state == finding.state:
        latest = finding.entries.latest("pk")
        if note and (latest.note, latest.author) != (note, actor):
            log(actor, finding, "noted", "Added a note", note)
        return
    if state == State.DISMISSED or finding.is_resolved:
        if not may_judge(actor, finding.environment):
            raise ValidationError("Only a researcher or the lead auditor dismisses or reopens a finding.")
        if not note.strip():
            raise ValidationError("Say why in the note.")
    if state == State.FIXED and not finding.fix:
        raise ValidationError("First say what was fixed: choose “Edit” on the finding.")
    finding.state = state
    tell(log(actor, finding, "moved", f"Marked it “{State(state).label}”", note), "A finding's state has changed.")


def _validate(finding: Finding, names: Collection[str]) -> None:
    if not finding.title or len(finding.title) > 200:
        raise ValidationError("Say what is wrong, in at most 200 characters.")
    if finding.kind not in Kind.values or finding.severity not in Severity.values or finding.fix not in ["", *Fix]:
        raise ValidationError("Choose the kind, the severity and the fix from their lists.")
    if "owner" in names and finding.owner and not possible_owners(finding.environment).contains(finding.owner):
        raise ValidationError("The owner must be this environment's designer, or a researcher who is cleared for it.")


def _suggested(environment: Environment, cause: str) -> set[int]:
    for suggestion in suggestions_for(environment):
        if suggestion.cause == cause:
            return suggestion.rollouts
    raise ValidationError("These rollouts are no longer waiting. Someone may have just gathered them into a finding.")


def _described(finding: Finding, names: Iterable[str]) -> str:
    def value(name: str) -> object:
        display = getattr(finding, f"get_{name}_display", None)
        return (display() if display else getattr(finding, name)) or "none"

    return "\n".join(f"{LABELS[name]}: {value(name)}" for name in names)
