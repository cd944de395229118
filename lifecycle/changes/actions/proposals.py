"""Proposing, discussing and deciding a change. Each takes the environment's lock, as writing a scope does."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, LiteralString

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from lifecycle.changes import access
from lifecycle.changes.actions.impact import tell_of_touched_cases
from lifecycle.changes.models import Proposal, Remark, Revision
from lifecycle.changes.wording import Wording, compare, merge_into
from scopes.access import DESIGN_READERS, PROPOSERS, may
from scopes.actions.rules import lock_environment
from scopes.actions.scopes import checked_wording, write_scope
from scopes.drafts import ClauseDraft
from scopes.models import Environment, ScopeVersion
from scopes.people import designers_of, researchers_of

State = Proposal.State


@transaction.atomic
def propose(
    *, actor: User, environment: Environment, based_on: int, purpose: str, clauses: Sequence[ClauseDraft], note: str
) -> Proposal:
    environment = lock_environment(actor, environment, *PROPOSERS)
    words = _checked(environment, based_on, purpose, clauses, note)
    if same := Revision.objects.filter(**words, proposal__author=actor, proposal__state=State.OPEN).first():
        return same.proposal  # A double click.
    proposal = environment.proposals.create(author=actor)
    proposal.revisions.create(**words)
    record(actor, "proposal.made", proposal, based_on=based_on)
    approvers = designers_of(environment) | researchers_of(environment)
    _tell(approvers.exclude(pk=actor.pk), proposal, "made", "A change to a learning scope is waiting for approval.")
    return proposal


@transaction.atomic
def revise(
    *, actor: User, proposal: Proposal, based_on: int, purpose: str, clauses: Sequence[ClauseDraft], note: str
) -> Proposal:
    proposal = _lock(actor, proposal, access.own_proposals(actor))
    _require_open(proposal)
    words = _checked(proposal.environment, based_on, purpose, clauses, note)
    if not proposal.revisions.filter(**words, pk=proposal.revisions.latest("pk").pk).exists():
        revision = proposal.revisions.create(**words)
        record(actor, "proposal.revised", proposal, based_on=based_on)
        _tell(_others(actor, proposal), proposal, f"revised:{revision.pk}", "A proposed scope change was revised.")
    return proposal


@transaction.atomic
def remark(*, actor: User, proposal: Proposal, text: str) -> Remark:
    """Also once it is closed, so that words typed meanwhile are kept."""
    proposal = _lock(actor, proposal, access.proposals_for(actor))
    if not (text := text.strip()):
        raise ValidationError("Write your comment first.")
    last = proposal.remarks.last()
    if last and (last.author_id, last.text) == (actor.pk, text):
        return last
    said = proposal.remarks.create(author=actor, text=text)
    record(actor, "proposal.discussed", proposal)
    _tell(_others(actor, proposal), proposal, f"remark:{said.pk}", "A proposed scope change has a new comment.")
    return said


def fingerprint(revision: Revision, current: ScopeVersion) -> str:
    """Names the comparison that an approver read."""
    return f"{revision.public_id}:{current.number}"


@transaction.atomic
def approve(*, actor: User, proposal: Proposal, seen: str, choices: Mapping[str, str] | None = None) -> Proposal:
    """`seen` is a fingerprint. `choices` has "current" or "proposed" for the key of each conflict."""
    proposal = _lock(actor, proposal, access.decidable_proposals(actor))
    if proposal.state == State.APPROVED:
        return proposal
    _require_open(proposal)
    environment, revision = proposal.environment, proposal.revisions.latest("pk")
    current = environment.scopes.latest("number")
    if seen != fingerprint(revision, current):
        raise ValidationError("The proposal or the scope changed while you were reading. Read it again, then approve.")
    merged = merge_into(current, revision, choices)
    chosen = {key for key, side in (choices or {}).items() if side in ("current", "proposed")}
    if unsettled := [one.key for one in merged.conflicts if one.key not in chosen]:
        raise ValidationError(f"Choose which wording to keep for {', '.join(unsettled)}.")
    if not compare(Wording.of_scope(current), merged.wording):
        raise ValidationError("That would leave the scope as it is, so there is nothing to approve. Close it instead.")
    proposal.single_person_mode = actor.pk == proposal.author_id
    approval = "in single-person mode" if proposal.single_person_mode else f"by {actor}"
    proposal.result = write_scope(
        actor=actor,
        author=proposal.author,
        environment=environment,
        purpose=merged.wording.purpose,
        clauses=merged.wording.clauses,
        change_note=f"{revision.note}\nApproved {approval}.",
    )
    _close(
        actor, proposal, State.APPROVED, version=proposal.result.number, single_person_mode=proposal.single_person_mode
    )
    _tell(_others(actor, proposal), proposal, "approved", "A proposed scope change was approved.")
    tell_of_touched_cases(proposal.result)
    return proposal


@transaction.atomic
def decline(*, actor: User, proposal: Proposal, reason: str) -> None:
    proposal = _lock(actor, proposal, access.decidable_proposals(actor))
    if proposal.state == State.DECLINED:
        remark(actor=actor, proposal=proposal, text=reason)
        return
    _require_open(proposal)
    if not reason.strip():
        raise ValidationError("Say why you are declining it.")
    proposal.remarks.create(author=actor, text=reason.strip())
    _close(actor, proposal, State.DECLINED)
    _tell(_others(actor, proposal), proposal, "declined", "A proposed scope change was declined.")


@transaction.atomic
def withdraw(*, actor: User, proposal: Proposal, reason: str = "") -> None:
    proposal = _lock(actor, proposal, access.own_proposals(actor))
    if proposal.state != State.WITHDRAWN:
        _require_open(proposal)
        _close(actor, proposal, State.WITHDRAWN)
    if reason.strip():
        remark(actor=actor, proposal=proposal, text=reason)


def edited_version(environment: Environment, number: int) -> ScopeVersion:
    if base := environment.scopes.filter(number=number).first():
        return base
    raise ValidationError(f"This scope has no version {number} to change.")


def _checked(
    environment: Environment, based_on: int, purpose: str, clauses: Sequence[ClauseDraft], note: str
) -> dict[str, Any]:
    base = edited_version(environment, based_on)
    before = Wording.of_scope(base)
    after = before.edited(*checked_wording(purpose, clauses))
    if not compare(before, after):
        raise ValidationError("Nothing has changed yet. Reword, add or remove a clause first.")
    if not note.strip():
        raise ValidationError("Say why the scope should change.")
    return {"base": base, **asdict(after), "note": note.strip()}


def _lock(actor: User, proposal: Proposal, allowed: QuerySet[Proposal]) -> Proposal:
    lock_environment(actor, get_object_or_404(allowed, pk=proposal.pk).environment, *DESIGN_READERS)
    return allowed.select_related("environment", "author").get(pk=proposal.pk)


def _require_open(proposal: Proposal) -> None:
    if proposal.state != State.OPEN:
        raise ValidationError(f"This proposal has already been {proposal.state}.")


def _close(actor: User, proposal: Proposal, state: State, **details: object) -> None:
    proposal.state, proposal.closed_by, proposal.closed_at = state, actor, timezone.now()
    proposal.save()
    record(actor, f"proposal.{state}", proposal, **details)


def _others(actor: User, proposal: Proposal) -> list[User]:
    """Who else has taken part, and may still read it."""
    people = {proposal.author, *User.objects.filter(pk__in=proposal.remarks.values("author"))} - {actor}
    return [person for person in people if may(person, proposal.environment, *DESIGN_READERS)]


def _tell(people: Iterable[User], proposal: Proposal, event: str, headline: LiteralString) -> None:
    path = reverse("scope-proposal", args=[proposal.public_id])
    notify(people, key=f"proposal:{proposal.pk}:{event}", headline=headline, path=path)
