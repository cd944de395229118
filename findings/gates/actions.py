from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from findings.gates import news
from findings.gates.access import current_policies
from findings.gates.answers import lock
from findings.gates.halts import is_halted
from findings.gates.models import Gate, GatePolicy, Halt, Override
from reviews.actions.audits import stop_audit
from rollouts.models import Rollout, RunPart
from scopes.access import may
from scopes.models import Environment

SETTINGS = ["hold", "every", "threshold", "sample_size", "flagged_cap", "stop_at", "mode"]
LONGEST_REASON = 2000
Answer = Override.Answer


@transaction.atomic
def set_policy(*, actor: User, environment: Environment, **settings: Any) -> GatePolicy:
    """It releases nothing: a gate that has opened keeps its rules, so only an override, with its reason, does."""
    require(may(actor, environment))
    newest = Rollout.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    policy = GatePolicy(environment=environment, set_by=actor, after_rollout=newest, **settings)
    policy.full_clean()
    if policy.stop_at > policy.sample_size + policy.flagged_cap:
        raise ValidationError(
            "Fewer rollouts are reviewed than it takes to stop a run. Lower the number that stops it."
        )
    chosen = {name: getattr(policy, name) for name in SETTINGS}
    if same := current_policies().filter(environment=environment, **chosen).first():
        return same
    policy.save()
    record(actor, "environment.gates_set", environment, **chosen)
    return policy


def set_halt(environment: Environment, since: datetime | None) -> None:
    """Part of a change of stage, which the caller has checked and records."""
    if since:
        Halt.objects.update_or_create(environment=environment, defaults={"since": since})
    else:
        Halt.objects.filter(environment=environment).delete()


def standing_of(part: RunPart) -> str:
    """Changes whenever an override would do something else, so that nobody overrides what they have not seen."""
    gates = part.gates.filter(state__in=(*Gate.WAITING, Gate.State.STOPPED))
    steps = [f"{gate.step}{'!' if gate.state == Gate.State.STOPPED else ''}" for gate in gates]
    halt = Halt.objects.filter(environment=part.environment_id).first()
    return f"{part.gate_overrides.count()}:{','.join(steps)}{f':{halt.since.timestamp()}' if halt else ''}"


@transaction.atomic
def override(*, actor: User, part: RunPart, answer: str, reason: str, seen: str | None = None) -> None:
    """`seen` is the `standing_of` the part on the actor's page."""
    require(may(actor, part.environment))
    reason = reason.strip()
    if not 0 < len(reason) <= LONGEST_REASON:
        raise ValidationError(f"Give your reason, in {LONGEST_REASON:,} characters at most.")
    if answer not in Answer.values:
        raise ValidationError("Choose what the run should do.")
    watch = lock(part)
    holding = list(part.gates.filter(state__in=(*Gate.WAITING, Gate.State.STOPPED)).select_related("audit"))
    changes = {
        Answer.CONTINUE: watch.stopped or holding,
        Answer.EXEMPT: watch.stopped or holding or not watch.exempt or is_halted(part),
        Answer.RESUME: watch.exempt,
        Answer.STOP: not watch.stopped,
    }[Answer(answer)]
    stale = seen is not None and answer != Answer.STOP and seen != standing_of(part)
    if stale or not changes:
        last = part.gate_overrides.last()
        if last and (last.author, last.answer, last.reason) == (actor, answer, reason) and not changes:
            return  # A double click.
        raise ValidationError("The gates have changed since you opened this page. Look again before you decide.")

    if answer == Answer.STOP:
        watch.stopped = True
    elif answer == Answer.RESUME:
        watch.exempt = False
    else:
        watch.stopped, watch.exempt = False, watch.exempt or answer == Answer.EXEMPT
        for gate in holding:
            gate.state, gate.held_since = Gate.State.OVERRIDDEN, None
            gate.save(update_fields=["state", "held_since"])
            if gate.audit and gate.decided < gate.sent:
                stop_audit(actor=actor, audit=gate.audit)
    watch.save()
    made = part.gate_overrides.create(author=actor, answer=answer, step=watch.asked_step, reason=reason)
    record(actor, "run.overridden", part, answer=answer)
    news.overridden(made)
