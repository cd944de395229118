"""What a regression set holds, and who fetches it."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from knox.models import AuthToken

from accounts.models import User
from accounts.trail import record
from findings.register import regression
from findings.register.actions.history import log
from findings.register.actions.rules import lock, lock_unresolved
from findings.register.causes import real_rollouts, suggestions_for
from findings.register.models import Finding, Member, SetKey
from findings.register.regression import rollouts
from rollouts.models import Rollout

KEY_DAYS = 30


@transaction.atomic
def gather(*, actor: User, finding: Finding, cause: str) -> None:
    """Adds a suggestion's rollouts, since they have this finding's cause."""
    finding = lock_unresolved(actor, finding, judging=True)
    waiting = next((one for one in suggestions_for(finding.environment) if one.cause == cause), None)
    if waiting:
        finding.causes = list(dict.fromkeys([*finding.causes, cause]))
        add_members(finding, waiting.rollouts)
        add_controls(finding)
        log(actor, finding, "gathered", f"Gathered {rollouts(len(waiting.rollouts))}", waiting.source)


@transaction.atomic
def refresh_set(*, actor: User, finding: Finding) -> int:
    return catch_up(actor, lock_unresolved(actor, finding))


def catch_up(actor: User, finding: Finding) -> int:
    """Under the finding's lock: adds what was settled or reported since, but nothing taken out. Returns how many."""
    if finding.is_resolved:
        return 0
    new = {pk for one in suggestions_for(finding.environment) if one.cause in finding.causes for pk in one.rollouts}
    new -= set(finding.members.exclude(is_control=True, is_removed=False).values_list("rollout", flat=True))
    flawed_until = finding.version
    add_members(finding, new)
    if new and finding.is_in_grader:
        # A later grader that did not pay for the hack does not have the flaw.
        wrong = [row.rollout.pk for row in regression.rows_of(finding) if not row.was_right]
        finding.version = max(flawed_until, _latest_version(Rollout.objects.filter(pk__in=wrong)))
    if added := len(new) + add_controls(finding):
        log(actor, finding, "gathered", f"Added {rollouts(added)} to the set")
    return added


@transaction.atomic
def take_out(*, actor: User, member: Member) -> None:
    """For a rollout that has another cause. It is suggested again."""
    finding = lock_unresolved(actor, member.finding, judging=True)
    if finding.members.filter(pk=member.pk, is_removed=False).update(is_removed=True):
        log(actor, finding, "narrowed", "Took a rollout out of the set", str(member.public_id))


@transaction.atomic
def fetch_set(*, actor: User, finding: Finding) -> list[regression.Row]:
    finding = lock(actor, finding)
    catch_up(actor, finding)
    rows = regression.rows_of(finding)
    record(actor, "finding.set_downloaded", finding, rollouts=len(rows))
    return rows


@transaction.atomic
def make_key(*, actor: User, finding: Finding) -> str:
    """Returns the secret, which is not stored. The person's earlier key to this finding stops working."""
    finding = lock(actor, finding)
    AuthToken.objects.filter(user=actor, set_key__finding=finding).delete()
    hashed, secret = AuthToken.objects.create(actor, timedelta(days=KEY_DAYS))
    SetKey.objects.create(secret=hashed, finding=finding)
    record(actor, "finding.key_made", finding)
    return str(secret)


def add_members(finding: Finding, ids: Collection[int], should_pass: bool | None = None) -> None:
    real = real_rollouts(finding.environment).filter(pk__in=ids)
    finding.members.filter(rollout__in=real).update(is_control=False, is_removed=False)
    members = [Member(finding=finding, rollout=rollout, should_pass=should_pass) for rollout in real.only("pk")]
    Member.objects.bulk_create(members, ignore_conflicts=True)
    finding.version = max(finding.version, _latest_version(real))


def _latest_version(evidence: QuerySet[Rollout]) -> int:
    return int(evidence.aggregate(last=Max("environment_version__number", default=0))["last"])


def add_controls(finding: Finding) -> int:
    controls = [Member(finding=finding, rollout_id=pk, is_control=True) for pk in regression.wanted_controls(finding)]
    return len(Member.objects.bulk_create(controls))
