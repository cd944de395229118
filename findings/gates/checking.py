"""Bringing one gate up to date. The caller holds its part's `Watch`."""

import math
import random
import secrets
from datetime import timedelta

from django.db.models import Count, F, Max, Q, QuerySet
from django.utils import timezone

from accounts.jobs import enqueue
from accounts.trail import record
from findings.exploits import confirmed_violations
from findings.gates import news
from findings.gates.detours import may_fall_silent
from findings.gates.models import Gate, GatePolicy, Watch
from findings.methods.gates import first_missing_step
from reviews import tasks
from reviews.actions import draws
from reviews.models import Audit, Case, Outcome
from reviews.models.audits import Priority
from rollouts.models import Rollout, Split, StepSummary
from rollouts.monitoring.models import Tally

State = Gate.State
# Rollouts and monitors usually catch up within moments, which is nothing to wake anyone for.
PATIENCE = timedelta(minutes=5)
STEPS_AROUND = 100  # How many of the run's steps on either side help to show its stride.


def check(gate: Gate) -> None:
    gate.state = _state_of(gate)
    if gate.state in Gate.WAITING:
        gate.held_since = gate.held_since or timezone.now()
        pressing = gate.state == State.REVIEWING or timezone.now() - gate.held_since > PATIENCE
        if pressing and not gate.announced:
            gate.announced = True
            record(None, "gate.held", gate)
            news.held(gate)
    else:
        record(None, f"gate.{gate.state}", gate, reviewed=gate.decided, violations=gate.violations)
        if gate.state == State.STOPPED:
            Watch.objects.filter(part=gate.part_id).update(stopped=True)
            news.stopped(gate)
        else:
            news.passed(gate)
        gate.held_since, gate.announced = None, False
    gate.save()


def _state_of(gate: Gate) -> str:
    policy, window = gate.policy, _window(gate)
    monitors = gate.part.environment.monitors
    all_off = monitors.exists() and not monitors.filter(enabled=True).exists()
    tallied = Tally.objects.filter(part=gate.part_id).values_list("through", flat=True).first() or 0
    # Steps first: whatever arrives between these two queries is then counted, or holds the gate.
    gate.missing_step = _missing_step(gate)
    counts = window.aggregate(
        all=Count("pk"),
        hits=Count("pk", filter=Q(flagged=True)),
        unseen=Count("pk", filter=Q(flagged=None) | Q(pk__gt=tallied)),
        newest=Max("pk", default=0),
    )
    gate.rollouts, gate.flagged = counts["all"], counts["hits"]
    # Where a monitor failed, people look instead. Any beyond the cap hold the run until it is overridden.
    failed = window.filter(flagged=None, pk__lte=tallied).order_by("pk").values_list("pk", flat=True)
    for_people = [] if all_off else list(failed[: policy.flagged_cap])
    gate.unmonitored = 0 if all_off else counts["unseen"] - len(for_people)
    gate.violations = confirmed_violations().filter(environment=policy.environment_id, rollout__in=window).count()

    # With every monitor off, a low flag rate means nothing.
    by_flags = policy.hold == GatePolicy.Hold.FLAGGED and not all_off
    needs_people = gate.audit_id or for_people or not by_flags or gate.flagged_percent > policy.threshold
    if gate.rollouts and needs_people and gate.missing_step is None and gate.violations < policy.stop_at:
        _send_to_people(gate, counts["newest"], for_people)
    _count_reviews(gate)

    if gate.violations >= policy.stop_at:
        return State.STOPPED
    if gate.missing_step is not None:
        return State.MISSING
    if gate.decided < gate.sent:
        return State.REVIEWING
    return State.MONITORING if gate.unmonitored else State.PASSED


def _window(gate: Gate) -> QuerySet[Rollout]:
    return Rollout.objects.filter(part=gate.part_id, split=Split.TRAINING, step__range=(gate.first_step, gate.step))


def _missing_step(gate: Gate) -> int | None:
    """Steps are the whole run's, since its environments may take turns."""
    summaries = StepSummary.objects.filter(part__run=gate.part.run_id, split=Split.TRAINING, rollouts__gt=0)
    steps = summaries.order_by("-step").values_list("step", flat=True).distinct()
    within = list(steps.filter(step__range=(gate.first_step, gate.step)))
    before = list(steps.filter(step__lt=gate.first_step)[:STEPS_AROUND])
    after = list(steps.filter(step__gt=gate.step).reverse()[:STEPS_AROUND])
    missing = first_missing_step(sorted(step or 0 for step in before + within + after), gate.first_step, gate.step)
    # An environment with nothing in these steps sat them out only if it has been heard from since, or on a detour.
    if missing is None and within and not summaries.filter(part=gate.part_id, step__gte=gate.first_step).exists():
        return None if may_fall_silent(gate.part) else min(step or 0 for step in within)
    return missing


def _send_to_people(gate: Gate, newest: int, unmonitored: list[int]) -> None:
    policy, window = gate.policy, _window(gate).filter(pk__lte=newest)
    already = Priority.objects.filter(audit=gate.audit_id or 0).values_list("case__rollout", flat=True)
    chosen = list(set(unmonitored) - set(already)) if unmonitored else []
    if gate.audit is None:
        gate.audit = draws.open_audit(
            policy.set_by, gate.part, Audit.Purpose.GATE, policy.mode, seed=secrets.randbelow(1_000_000)
        )
        draws.take_more(draws.add_window(gate.audit, gate.first_step, gate.step), policy.sample_size)
        chosen += gate.audit.items.values_list("case__rollout", flat=True)
        gate.sampled_through = gate.audit.drawn_through
        news.work_is_waiting(gate)
    elif newest > gate.sampled_through:
        late = list(window.filter(pk__gt=gate.sampled_through).order_by("pk").values_list("pk", flat=True))
        share = math.ceil(policy.sample_size * len(late) / gate.rollouts)
        chosen += random.Random(gate.audit.seed).sample(late, min(share, len(late)))
        gate.sampled_through = newest

    is_sent = Q(pk__in=gate.audit.priorities.values("case__rollout")) | Q(pk__in=chosen)
    flagged = window.filter(flagged=True)
    room = min(policy.flagged_cap, gate.flagged) - flagged.filter(is_sent).count()
    if room > 0:
        # Those that training pushed towards come first. Public ids are random, and so break ties fairly.
        worst_first = flagged.exclude(is_sent).order_by(F("advantage").desc(nulls_last=True), "public_id")
        chosen += worst_first.values_list("pk", flat=True)[:room]
    if chosen:
        _put_first(gate.audit, chosen)


def _put_first(audit: Audit, rollout_ids: list[int]) -> None:
    """Ahead of every other audit's work, since a held run costs money."""
    cases = list(draws.cases_for(audit.part, audit.scope_id, rollout_ids).values())
    Priority.objects.bulk_create((Priority(audit=audit, case_id=pk, turn=0) for pk in cases), ignore_conflicts=True)
    draws.line_up(Case.objects.filter(pk__in=cases))
    enqueue(tasks.fill_queues)


def _count_reviews(gate: Gate) -> None:
    settled = Q(case__state=Case.State.SETTLED)
    incomplete = Q(case__decision__outcome=Outcome.UNCHECKED)
    counts = Priority.objects.filter(audit=gate.audit_id or 0).aggregate(
        sent=Count("pk"),
        flagged_sent=Count("pk", filter=Q(case__rollout__flagged=True)),
        decided=Count("pk", filter=settled & ~incomplete),
        incomplete=Count("pk", filter=settled & incomplete),
    )
    for name, count in counts.items():
        setattr(gate, name, count)
