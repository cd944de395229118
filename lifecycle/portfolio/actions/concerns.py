"""Recording and settling the portfolio's concerns."""

from collections.abc import Collection, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.access import require
from accounts.actions.rules import clean_text
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from findings.register.models import Entry, Kind
from findings.register.models import State as FindingState
from lifecycle.changes.actions.proposals import propose
from lifecycle.changes.models import Proposal
from lifecycle.changes.wording import Wording
from lifecycle.portfolio.access import concerns_for, tags_for
from lifecycle.portfolio.comparisons import in_use
from lifecycle.portfolio.discretion import require_discretion
from lifecycle.portfolio.models import Concern, ConcernEntry, Tag
from scopes.access import environments_for, may
from scopes.actions.rules import lock_environment
from scopes.drafts import ClauseDraft
from scopes.models import Clause, ClauseKind, Environment, Stage
from scopes.people import researchers_of

State = Concern.State
Step = ConcernEntry.Step
BOUNDING_KINDS = (ClauseKind.RULING, ClauseKind.NEVER)
STATE_AFTER = {
    Step.FIX: State.SETTLED,
    Step.COUNTER_EXAMPLE: State.SETTLED,
    Step.CLAUSES: State.SETTLED,
    Step.PROPOSED: State.PROPOSED,
    Step.DISMISSED: State.DISMISSED,
    Step.REFUSED: State.OPEN,
    Step.REOPENED: State.OPEN,
}


@transaction.atomic
def record_concern(
    *, actor: User, title: str, text: str, environments: Collection[Environment], tag: Tag | None = None, flaw: str = ""
) -> Concern:
    require(actor.is_researcher and (tag is None or tags_for(actor).filter(pk=tag.pk).exists()))
    title, text = clean_text(title, "Give the concern a title."), clean_text(text, "Say what the model may learn.")
    if not environments:
        raise ValidationError("Choose the environments that it is about.")
    if flaw and flaw not in Kind.values:
        raise ValidationError("Choose one of the kinds of flaw.")
    involved = {lock_environment(actor, one) for one in sorted(environments, key=lambda one: one.pk)}
    words = {"author": actor, "title": title, "text": text, "tag": tag, "flaw": flaw}
    for same in Concern.objects.filter(**words, closed_at=None):
        if set(same.environments.all()) == involved:
            return same  # A double click.
    concern = Concern.objects.create(**words)
    concern.environments.set(involved)
    record(actor, "portfolio.concern_recorded", concern, environments=len(involved))
    readers = researchers_of(max(involved, key=lambda one: one.tier.rank)).exclude(pk=actor.pk)
    notify(readers, key=f"portfolio:{concern.pk}", headline="The portfolio has a new concern.", path=_path(concern))
    return concern


@transaction.atomic
def settle_with_fix(*, actor: User, concern: Concern, environment: Environment, note: str) -> None:
    """The fix must be on record: saying so is not enough."""
    concern, note = _lock(actor, concern), clean_text(note, "Say how the fix answers the concern.")
    if _is_repeat(concern, Step.FIX, actor, note):
        return
    _require_open(concern)
    if (fixed := concern.environments.filter(pk=environment.pk).first()) is None:
        raise ValidationError("Choose one of the environments that this concern is about.")
    if not (evidence := _fix_in(fixed, concern)):
        raise ValidationError(
            f"Nothing has changed in {fixed} since this concern was opened. First save a new design or scope, "
            "verify one of its findings, or retire it."
        )
    _append(actor, concern, Step.FIX, note, fixed, evidence)


@transaction.atomic
def settle_with_counter_example(*, actor: User, concern: Concern, environment: Environment, note: str) -> None:
    concern, note = _lock(actor, concern), clean_text(note, "Say how it shows the model where to stop.")
    require(may(actor, environment))
    if _is_repeat(concern, Step.COUNTER_EXAMPLE, actor, note):
        return
    _require_open(concern)
    if not possible_counter_examples(actor, concern).filter(pk=environment.pk).exists():
        raise ValidationError("A counter-example is another environment than those in the concern, and not retired.")
    scope = environment.current_scope()
    if scope is None or scope.is_template:
        raise ValidationError(f"{environment} needs a learning scope of its own before it can be a counter-example.")
    evidence = f"Its scope is at version {scope.number}."
    if concern.tag:
        tagged = environment.taggings.filter(tag=concern.tag).values("key")
        if not (bounds := scope.clauses.filter(key__in=tagged, kind__in=BOUNDING_KINDS)):
            raise ValidationError(
                f"No clause of {environment} bounds “{concern.tag}”. First put that tag on the clause that forbids "
                "it or rules on its edge."
            )
        evidence = f"Version {scope.number} of its scope bounds the behaviour in {', '.join(c.key for c in bounds)}."
    concern.counter_example = environment
    _append(actor, concern, Step.COUNTER_EXAMPLE, note, environment, evidence)


@transaction.atomic
def propose_clauses(*, actor: User, concern: Concern, kind: str, texts: Mapping[Environment, str], note: str) -> None:
    """One ordinary proposal for each scope that lacks its clause. The last approval settles the concern."""
    # Environments first, as an approval takes its locks.
    for environment in get_object_or_404(concerns_for(actor), pk=concern.pk).environments.order_by("pk"):
        lock_environment(actor, environment)
    concern, note = _lock(actor, concern), clean_text(note, "Say why the scopes should change.")
    if _is_repeat(concern, Step.PROPOSED, actor, note):
        return
    _require_open(concern)
    if kind not in BOUNDING_KINDS:
        raise ValidationError("The clause is an edge case, or something never to reward.")
    if not (waiting := lacking_a_clause(concern)):
        raise ValidationError("No scope is left to write a clause into.")
    for environment in waiting:
        text = clean_text(texts.get(environment, ""), f"Write the clause for {environment}.")
        require_discretion(actor, environment, text, note)
        if (scope := environment.current_scope()) is None:
            raise ValidationError(f"{environment} has no learning scope to add a clause to. Write one first.")
        clauses = [*Wording.of_scope(scope).clauses, ClauseDraft(kind, text)]
        proposal = propose(
            actor=actor,
            environment=environment,
            based_on=scope.number,
            purpose=scope.purpose,
            clauses=clauses,
            note=note,
        )
        concern.proposals.add(proposal)
    _append(actor, concern, Step.PROPOSED, note)


def follow_proposal(proposal: Proposal) -> None:
    """Runs as a proposal closes. Its approver may be a designer, who is told nothing of this."""
    for concern in proposal.concerns.select_for_update(of=["self"]).order_by("pk"):
        if proposal.result and concern.tag:
            earlier = Clause.objects.filter(
                scope__environment=proposal.environment, scope__number__lt=proposal.result.number
            )
            for clause in proposal.result.clauses.exclude(key__in=earlier.values("key")):
                proposal.environment.taggings.get_or_create(key=clause.key, tag=concern.tag)
        if concern.state != State.PROPOSED:
            continue
        if not proposal.result:
            entry = _append(None, concern, Step.REFUSED, "", proposal.environment, f"It was {proposal.state}.")
            readers = [one for one in {concern.author, proposal.author} if concerns_for(one).contains(concern)]
            headline = "A concern in the portfolio is open again."
            notify(readers, key=f"portfolio:{concern.pk}:{entry.pk}", headline=headline, path=_path(concern))
        elif not concern.proposals.filter(state=Proposal.State.OPEN).exists():
            _append(None, concern, Step.CLAUSES, "")


@transaction.atomic
def dismiss(*, actor: User, concern: Concern, note: str) -> None:
    concern, note = _lock(actor, concern), clean_text(note, "Say why it is not a problem.")
    if not _is_repeat(concern, Step.DISMISSED, actor, note):
        _require_open(concern)
        _append(actor, concern, Step.DISMISSED, note)


@transaction.atomic
def reopen(*, actor: User, concern: Concern, note: str) -> None:
    concern, note = _lock(actor, concern), clean_text(note, "Say why it is not settled after all.")
    if _is_repeat(concern, Step.REOPENED, actor, note):
        return
    if not concern.is_closed:
        raise ValidationError("This concern is open already.")
    concern.counter_example = None
    concern.proposals.clear()
    _append(actor, concern, Step.REOPENED, note)


def possible_counter_examples(user: User, concern: Concern) -> QuerySet[Environment]:
    return in_use(environments_for(user)).exclude(portfolio_concerns=concern)


def lacking_a_clause(concern: Concern) -> list[Environment]:
    standing = concern.proposals.filter(state__in=[Proposal.State.OPEN, Proposal.State.APPROVED])
    return list(in_use(concern.environments.all()).exclude(pk__in=standing.values("environment")))


def _fix_in(environment: Environment, concern: Concern) -> str:
    since = (concern.entries.filter(step=Step.REOPENED).last() or concern).created_at
    entries = Entry.objects.filter(finding=OuterRef("pk"))
    was_verified = Exists(entries.filter(state=FindingState.VERIFIED, created_at__lte=since))
    reopened = Exists(entries.filter(created_at__gt=since).exclude(state=FindingState.VERIFIED))
    findings = environment.findings.filter(~was_verified | reopened, state=FindingState.VERIFIED)
    facts = [f"Finding {finding.number} is verified." for finding in findings.order_by("number")]
    if (version := environment.current_version()).created_at > since:
        facts.append(f"Its design is at a new version, {version.number}.")
    if (scope := environment.current_scope()) and scope.created_at > since:
        facts.append(f"Its scope is at a new version, {scope.number}.")
    if environment.stage == Stage.RETIRED:
        facts.append("It is retired.")
    return " ".join(facts)


def _lock(actor: User, concern: Concern) -> Concern:
    return get_object_or_404(concerns_for(actor).select_for_update(of=["self"]), pk=concern.pk)


def _require_open(concern: Concern) -> None:
    if concern.is_closed:
        raise ValidationError(f"This concern has already been {concern.state}.")


def _is_repeat(concern: Concern, step: Step, actor: User, note: str) -> bool:
    last = concern.entries.last()
    return last is not None and (last.step, last.author_id, last.note) == (step, actor.pk, note)


def _append(
    actor: User | None,
    concern: Concern,
    step: Step,
    note: str,
    environment: Environment | None = None,
    evidence: str = "",
) -> ConcernEntry:
    concern.state = STATE_AFTER[step]
    concern.closed_at = timezone.now() if concern.state in (State.SETTLED, State.DISMISSED) else None
    concern.save()
    record(actor, "portfolio.concern_changed", concern, state=concern.state, step=step)
    return concern.entries.create(step=step, author=actor, note=note, environment=environment, evidence=evidence)


def _path(concern: Concern) -> str:
    return reverse("portfolio-concern", args=[concern.public_id])
