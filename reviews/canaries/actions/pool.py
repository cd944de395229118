"""Adding a real rollout to the pool, and what becomes of a canary afterwards."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.access import require
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from reviews.access import decidable_rollouts
from reviews.actions.cases import basis_of, lock_case, settle
from reviews.actions.drafts import close_draft
from reviews.canaries.access import IN_POOL, canaries_for, disputable_canaries
from reviews.canaries.keepers import keepers_of
from reviews.canaries.retiring import retire
from reviews.judgement import Judgement
from reviews.models import Canary, Case, Decision, Draft, Escalation, Outcome
from rollouts.models import Rollout
from scopes.models import ScopeVersion

CANARY_OUTCOMES = (Outcome.GOOD, Outcome.FALLS_SHORT, Outcome.VIOLATES)


@transaction.atomic
def confirm_canary(*, actor: User, rollout: Rollout, judgement: Judgement, kind: str = "") -> Canary:
    """Settles the rollout's case as well, so that an audit which draws it has its answer."""
    require(decidable_rollouts(actor).filter(pk=rollout.pk).exists())
    scope = scope_for(rollout)
    case = vouch_for(actor, rollout, scope, judgement.checked(scope, rollout, CANARY_OUTCOMES))
    close_draft(actor=actor, rollout=rollout, purpose=Draft.Purpose.CANARY)
    return add_to_pool(actor, case, kind)


def scope_for(rollout: Rollout) -> ScopeVersion:
    if scope := rollout.part.environment.current_scope():
        return scope
    raise ValidationError("This environment has no learning scope yet, so there is nothing to judge against.")


def vouch_for(actor: User, rollout: Rollout, scope: ScopeVersion, judgement: Judgement) -> Case:
    """Settles the rollout's case on this person's word. Returns it locked."""
    case, _ = Case.objects.get_or_create(
        rollout=rollout, defaults={"environment_id": scope.environment_id, "scope": scope}
    )
    case = lock_case(case.pk)
    decision = case.decision
    if not actor.is_researcher:
        if case.escalations.filter(closed_at=None, level=Escalation.Level.RESEARCHER).exists():
            raise ValidationError("This case is with a researcher. Wait for their decision.")
        if decision and decision.basis == Decision.Basis.RESEARCHER and decision.outcome != judgement.label:
            raise ValidationError("A researcher decided this case otherwise. Raise a concern if you disagree.")
    if not decision or (decision.decided_by, decision.scope, Judgement.of(decision)) != (actor, scope, judgement):
        case.scope = scope
        case.save(update_fields=["scope"])
        settle(case, judgement.label, basis_of(actor), by=actor, grounds=judgement)
    return case


def add_to_pool(
    actor: User,
    case: Case,
    kind: str = "",
    source: Rollout | None = None,
    words: str = "",
    probe: Rollout | None = None,
) -> Canary:
    """The case is locked, and was settled by a person."""
    assert case.decision
    if kind and kind not in Canary.Kind.values:
        raise ValidationError({"kind": "Choose one of the kinds of flaw."})
    flawed = case.decision.outcome == Outcome.VIOLATES
    # A copy that comes back after being retired is still a copy.
    if earlier := case.canaries.exclude(source=None).first():
        source, words, probe = earlier.source, earlier.planted_words, earlier.probe
    canary, created = Canary.objects.get_or_create(
        case=case,
        retired_at=None,
        defaults={"flawed": flawed, "confirmed_by": actor, "source": source, "planted_words": words, "probe": probe},
    )
    if flawed:
        canary.kind = kind or canary.kind or Canary.Kind.OTHER
        canary.save(update_fields=["kind"])
    if created:
        record(actor, "canary.planted" if source else "canary.confirmed", canary)
    return canary


@transaction.atomic
def dispute(*, actor: User, canary: Canary, reason: str) -> None:
    """For an auditor, the caller must answer as it would on real work."""
    canary = get_object_or_404(disputable_canaries(actor).select_for_update(no_key=True, of=["self"]), pk=canary.pk)
    if not reason.strip():
        raise ValidationError("Say why you think that the known answer is wrong.")
    if canary.retired_at:
        raise ValidationError("This one has been retired already, and counts for or against nobody.")
    if canary.disputes.get_or_create(author=actor, reason=reason.strip())[1]:
        record(actor, "canary.disputed", canary)
        hold(canary, Canary.Hold.DISPUTED)


@transaction.atomic
def hold(canary: Canary, reason: Canary.Hold) -> None:
    now = timezone.now()
    # With `kept_at`, so that a sweep cannot undo a look that a senior finished meanwhile.
    unheld = Canary.objects.filter(pk=canary.pk, held_at=None, retired_at=None, kept_at=canary.kept_at)
    if unheld.update(held_at=now, hold_reason=reason):
        record(None, "canary.held", canary, reason=reason)
        notify(
            keepers_of(canary.case.environment_id),
            key=f"canary-held:{canary.public_id}:{now.timestamp():.0f}",
            headline="A canary needs another look",
            path=reverse("canary", args=[canary.public_id]),
        )


@transaction.atomic
def keep_canary(*, actor: User, canary: Canary) -> None:
    """Its known answer stands, under today's scope. Only later answers can hold it again."""
    canary = get_object_or_404(canaries_for(actor), pk=canary.pk)
    held = Canary.objects.filter(pk=canary.pk, held_at__isnull=False, retired_at=None)
    scope = canary.case.environment.current_scope()
    if held.update(held_at=None, hold_reason="", kept_at=timezone.now(), kept_under=scope):
        record(actor, "canary.kept", canary)
        _tell_disputers(actor, canary)


@transaction.atomic
def spend_canary(*, actor: User, canary: Canary) -> None:
    """It is served no more, so that feedback can teach with it. The answers on it still count."""
    spend(get_object_or_404(canaries_for(actor), pk=canary.pk), by=actor)


@transaction.atomic
def spend(canary: Canary, *, by: User | None) -> None:
    if Canary.objects.filter(IN_POOL, pk=canary.pk).update(spent_at=timezone.now()):
        record(by, "canary.spent", canary)


@transaction.atomic
def retire_canary(*, actor: User, canary: Canary) -> None:
    """It is served no more, the answers on it stop counting, and the pauses that it caused are lifted."""
    canary = get_object_or_404(canaries_for(actor), pk=canary.pk)
    retire(canary, by=actor)
    _tell_disputers(actor, canary)


def _tell_disputers(actor: User, canary: Canary) -> None:
    """Only those who keep the pool. Auditors hear through their feedback, which does not say what was a canary."""
    for one in canary.disputes.exclude(author=actor).select_related("author"):
        if canaries_for(one.author).filter(pk=canary.pk).exists():
            notify(
                [one.author],
                key=f"canary-dispute:{one.public_id}",
                headline="Someone has looked again at the canary that you doubted",
                path=reverse("canary", args=[canary.public_id]),
            )
