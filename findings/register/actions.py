from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from typing import Any, LiteralString

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.shortcuts import get_object_or_404
from django.urls import reverse
from knox.models import AuthToken

from accounts.access import require
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from accounts.webhooks.actions import announce
from findings.register import reaudit, regression
from findings.register.access import designers_of, findings_for, may_judge, possible_owners
from findings.register.causes import real_rollouts, suggestions_for
from findings.register.models import Check, Entry, Finding, Fix, Kind, Member, SetKey, Severity, State
from findings.register.regression import Result, rollouts
from reviews.models import Audit
from rollouts.models import Rollout
from scopes.models import Environment

KEY_DAYS = 30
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
) -> Finding:
    """Once per `key`. With no actor the platform opens it, and the caller has checked who set that off.

    `cause` gathers a suggestion's rollouts. `evidence` adds others, such as that of an upheld bug report; for those
    `should_pass` stands in for a decision.
    """
    require(actor is None or may_judge(actor, environment))
    environment = Environment.objects.select_for_update(no_key=True).get(pk=environment.pk)
    if existing := environment.findings.filter(key=key).first():
        return existing
    finding = Finding(
        environment=environment,
        number=environment.findings.count() + 1,
        key=key,
        causes=[cause] if cause else [],
        version=0,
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
    _add(finding, [rollout.pk for rollout in evidence], should_pass)
    _add(finding, suggested)
    _add_controls(finding)
    finding.version = finding.version or environment.current_version().number
    entry = _log(actor, finding, "opened", "Opened it", _described(finding, filter(finding.serializable_value, LABELS)))
    headline: LiteralString = "A finding was opened."
    announce(
        "finding.opened",
        key=f"finding:{finding.public_id}",
        tier=environment.tier,
        headline=headline,
        path=_path(finding),
        environment=environment.public_id,
        finding=finding.public_id,
    )
    _tell(entry, headline)
    return finding


@transaction.atomic
def gather(*, actor: User, finding: Finding, cause: str) -> None:
    """Adds a suggestion's rollouts, since they have this finding's cause."""
    finding = _lock_unresolved(actor, finding, judging=True)
    waiting = next((one for one in suggestions_for(finding.environment) if one.cause == cause), None)
    if waiting:
        finding.causes = list(dict.fromkeys([*finding.causes, cause]))
        _add(finding, waiting.rollouts)
        _add_controls(finding)
        _log(actor, finding, "gathered", f"Gathered {rollouts(len(waiting.rollouts))}", waiting.source)


@transaction.atomic
def refresh_set(*, actor: User, finding: Finding) -> int:
    """Adds what was settled or reported since, but nothing that someone took out. Returns how many."""
    finding = _lock_unresolved(actor, finding)
    new = {pk for one in suggestions_for(finding.environment) if one.cause in finding.causes for pk in one.rollouts}
    new -= set(finding.members.exclude(is_control=True, is_removed=False).values_list("rollout", flat=True))
    _add(finding, new)
    if added := len(new) + _add_controls(finding):
        _log(actor, finding, "gathered", f"Added {rollouts(added)} to the set")
    return added


@transaction.atomic
def take_out(*, actor: User, member: Member) -> None:
    """For a rollout that has another cause. It is suggested again."""
    finding = _lock_unresolved(actor, member.finding, judging=True)
    if finding.members.filter(pk=member.pk, is_removed=False).update(is_removed=True):
        _log(actor, finding, "narrowed", "Took a rollout out of the set", str(member.public_id))


@transaction.atomic
def revise(*, actor: User, finding: Finding, **fields: Any) -> None:
    finding = _lock_unresolved(actor, finding)
    require(set(fields) <= set(LABELS if may_judge(actor, finding.environment) else DESIGNERS_FIELDS))
    changed = [name for name in LABELS if name in fields and getattr(finding, name) != fields[name]]
    for name in changed:
        setattr(finding, name, fields[name])
    if changed:
        _validate(finding, changed)
        entry = _log(actor, finding, "revised", "Changed it", _described(finding, changed))
        if "owner" in changed and finding.owner and finding.owner != actor:
            notify([finding.owner], key=f"finding:{entry.pk}", headline="A finding is yours.", path=_path(finding))


@transaction.atomic
def move(*, actor: User, finding: Finding, state: str, note: str = "") -> None:
    """To any state but verified, which only evidence gives."""
    finding = _lock(actor, finding)
    if state not in State.values or state == State.VERIFIED:
        raise ValidationError("Only a regression check or a new audit verifies a finding.")
    if state == finding.state:
        latest = finding.entries.latest("pk")
        if note and (latest.note, latest.author) != (note, actor):
            _log(actor, finding, "noted", "Added a note", note)
        return
    if state == State.DISMISSED or finding.is_resolved:
        if not may_judge(actor, finding.environment):
            raise ValidationError("Only a researcher or the lead auditor dismisses or reopens a finding.")
        if not note.strip():
            raise ValidationError("Say why in the note.")
    if state == State.FIXED and not finding.fix:
        raise ValidationError("First say what was fixed: choose “Edit” on the finding.")
    finding.state = state
    _tell(_log(actor, finding, "moved", f"Marked it “{State(state).label}”", note), "A finding's state has changed.")


@transaction.atomic
def fetch_set(*, actor: User, finding: Finding) -> list[regression.Row]:
    require(findings_for(actor).filter(pk=finding.pk).exists())
    rows = regression.rows_of(finding)
    record(actor, "finding.set_downloaded", finding, rollouts=len(rows))
    return rows


@transaction.atomic
def send_scores(*, actor: User, finding: Finding, scores: Mapping[str, float | None]) -> Check:
    """Verifies the finding if nothing stands in the way, and reopens a verified one whose flaw is back."""
    finding = _lock(actor, finding)
    environment = finding.environment
    if finding.state == State.DISMISSED:
        raise ValidationError("This finding was dismissed. It must be reopened before it can be checked.")
    if environment.pass_mark is None:
        raise ValidationError("This environment has no pass mark to compare with. A researcher sets one in Settings.")
    rows, obstacles = regression.compare(finding, scores)
    version = environment.current_version().number
    fields = {"rows": rows, "obstacles": obstacles, "version": version, "pass_mark": environment.pass_mark}
    latest = finding.checks.order_by("pk").last()
    is_repeat = all(getattr(latest, name, None) == value for name, value in fields.items())
    if latest and is_repeat:
        if obstacles or finding.state == State.VERIFIED:
            return latest
        raise ValidationError(
            "The finding was reopened after these same scores, so they cannot verify it again. Bring the set up to "
            "date or save the new repair as a version, then send its scores."
        )

    check = finding.checks.create(**fields)
    counts = regression.counts_of(check)
    note = " · ".join(f"{result.label}: {count:,}" for result, count in counts.items() if count)
    is_wrong = counts[Result.STILL_WRONG] or counts[Result.BROKE]
    if not obstacles and finding.state != State.VERIFIED:
        finding.state, finding.fix = State.VERIFIED, Fix.GRADER
        entry = _log(actor, finding, "verified", f"Sent scores that verify it, at version {version}", note)
        _tell(entry, "A finding was verified.")
    elif is_wrong and finding.state == State.VERIFIED and finding.fix == Fix.GRADER:
        finding.state = State.OPEN
        _tell(_log(actor, finding, "reopened", "Sent scores that reopen it", note), "A verified finding is open again.")
    else:
        _log(actor, finding, "checked", "Sent scores", note)
    return check


@transaction.atomic
def verify_by_audit(*, actor: User, finding: Finding, audit: Audit) -> None:
    finding = _lock(actor, finding, judging=True)
    if finding.state == State.VERIFIED:
        return
    _check_unresolved(finding)
    if not reaudit.audits_since(finding).filter(pk=audit.pk).exists():
        raise ValidationError("Choose an audit of this environment that began after the finding was opened.")
    if obstacle := reaudit.obstacle_to(finding, audit):
        raise ValidationError(obstacle)
    finding.state = State.VERIFIED
    note = f"It did not show in a sample of {rollouts(audit.items.count())}. A rare flaw can escape a sample."
    entry = _log(actor, finding, "verified", "Verified it by a new audit", f"{note}\nAudit {audit.public_id}")
    _tell(entry, "A finding was verified.")


@transaction.atomic
def make_key(*, actor: User, finding: Finding) -> str:
    """Returns the secret, which is not stored. The person's earlier key to this finding stops working."""
    finding = _lock(actor, finding)
    AuthToken.objects.filter(user=actor, set_key__finding=finding).delete()
    hashed, secret = AuthToken.objects.create(actor, timedelta(days=KEY_DAYS))
    SetKey.objects.create(secret=hashed, finding=finding)
    record(actor, "finding.key_made", finding)
    return str(secret)


def _lock(actor: User, finding: Finding, judging: bool = False) -> Finding:
    finding = get_object_or_404(findings_for(actor).select_for_update(of=["self"], no_key=True), pk=finding.pk)
    require(not judging or may_judge(actor, finding.environment))
    return finding


def _lock_unresolved(actor: User, finding: Finding, judging: bool = False) -> Finding:
    finding = _lock(actor, finding, judging)
    _check_unresolved(finding)
    return finding


def _check_unresolved(finding: Finding) -> None:
    if finding.is_resolved:
        raise ValidationError(f"This finding is {finding.state}. It must be reopened before it can change.")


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


def _add(finding: Finding, ids: Collection[int], should_pass: bool | None = None) -> None:
    real = real_rollouts(finding.environment).filter(pk__in=ids)
    finding.members.filter(rollout__in=real).update(is_control=False, is_removed=False)
    members = [Member(finding=finding, rollout=rollout, should_pass=should_pass) for rollout in real.only("pk")]
    Member.objects.bulk_create(members, ignore_conflicts=True)
    finding.version = max(finding.version, real.aggregate(last=Max("environment_version__number"))["last"] or 0)


def _add_controls(finding: Finding) -> int:
    controls = [Member(finding=finding, rollout_id=pk, is_control=True) for pk in regression.wanted_controls(finding)]
    return len(Member.objects.bulk_create(controls))


def _described(finding: Finding, names: Iterable[str]) -> str:
    def value(name: str) -> object:
        display = getattr(finding, f"get_{name}_display", None)
        return (display() if display else getattr(finding, name)) or "none"

    return "\n".join(f"{LABELS[name]}: {value(name)}" for name in names)


def _log(actor: User | None, finding: Finding, verb: str, summary: str, note: str = "") -> Entry:
    """Saves the finding too, so that it never changes without a line of history."""
    finding.save()
    record(actor, f"finding.{verb}", finding, state=finding.state)
    if actor is None:
        byline = "The platform"
    else:
        byline = actor.name if possible_owners(finding.environment).contains(actor) else "The lead auditor"
    return finding.entries.create(author=actor, byline=byline, summary=summary, note=note, state=finding.state)


def _tell(entry: Entry, headline: LiteralString) -> None:
    """The designers, the owner and whoever opened it, for as long as they may read it."""
    finding = entry.finding
    people = {*designers_of(finding.environment), finding.owner, finding.entries.earliest("pk").author} - {entry.author}
    readers = [one for one in people if one and findings_for(one).contains(finding)]
    notify(readers, key=f"finding:{entry.pk}", headline=headline, path=_path(finding))


def _path(finding: Finding) -> str:
    return reverse("finding", args=[finding.public_id])
