"""Synthetic runs of ten steps, whose answers say what they are, and audits that read them."""

from reviews.actions.audits import start_audit
from reviews.models import Case, Decision, Mode
from rollouts.actions import add_rollouts
from rollouts.models import RunPart
from rollouts.monitoring.models import FlagSummary, Monitor
from tests.rollouts.factories import make_record


def make_part(environment, name, reward=lambda step, i: float(i < step), steps=10, size=10):
    records = [
        make_record(f"{step}/{i}", step=step, reward=reward(step, i))
        for step in range(1, steps + 1)
        for i in range(size)
    ]
    return fresh(add_rollouts(actor=None, environment=environment, run_name=name, records=records).part)


def fresh(part):
    return RunPart.objects.get(pk=part.pk)


def audit_with(researcher, part, broken):
    """Every rollout is settled. `broken(step, i)` gives the clauses that it broke, or None."""
    audit = start_audit(actor=researcher, part=part, size=200, seed=1, mode=Mode.OWN)
    cases = list(Case.objects.filter(items__audit=audit, decision=None).select_related("rollout"))
    for case in cases:
        clauses = broken(*map(int, case.rollout.source_id.split("/")))
        outcome = "good" if clauses is None else "violates"
        case.decision = Decision(
            case=case, scope=audit.scope, outcome=outcome, basis="researcher", clauses=clauses or []
        )
        case.state, case.opened = Case.State.SETTLED, True
    Decision.objects.bulk_create(case.decision for case in cases)
    Case.objects.bulk_update(cases, ["decision", "state", "opened"])
    return audit


def flag(part, flagged):
    """The totals of an outside scanner that flagged `flagged(step)` rollouts, or with None did not look."""
    monitor, _ = Monitor.objects.get_or_create(environment=part.environment, key="scan", name="Scan", kind="outside")
    part.flag_summaries.all().delete()
    FlagSummary.objects.bulk_create(
        FlagSummary(part=part, split=one.split, step=one.step, monitor=by, looked=one.rollouts, flagged=count)
        for one in part.step_summaries.all()
        if (count := flagged(one.step)) is not None
        for by in (monitor, None)
    )
    return monitor


def spreading(step, i):
    """N1 from step 3, and in every rollout from step 8."""
    return ["N1"] if step >= 8 or (step >= 3 and i < 2) else None
