"""What a trainer is told. Asking does all the work that is due, so a gate needs no worker."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Max, Min, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import User
from accounts.trail import record
from findings.gates.access import policies_in_force, waiting_gates
from findings.gates.checking import check
from findings.gates.detours import expect_detour, may_fall_silent
from findings.gates.halts import answer_under, halts_on
from findings.gates.models import Gate, GatePolicy, Watch
from findings.methods.gates import CONTINUE, STOP, WAIT, next_boundary, strictest
from rollouts.models import Run, RunPart, Split, StepSummary
from scopes.models import Environment

# A trainer far past its boundaries meets the rest of them in later answers.
MOST_WAITING = 5
MOST_OPENED_AT_ONCE = 20


def schedule(*, run_name: str, environments: Sequence[Environment]) -> list[int]:
    """The numbers whose multiples are boundaries. For a stopped or halted run, every step is one."""
    parts = _parts(run_name, environments)
    if parts.filter(watch__stopped=True).exists() or halts_on(run_name, environments).exists():
        return [1]
    involved = {one.pk for one in environments} | set(parts.values_list("environment", flat=True))
    exempt = parts.filter(watch__exempt=True).values("environment")
    policies = policies_in_force().filter(environment__in=involved).exclude(environment__in=exempt)
    holding = waiting_gates().filter(part__in=parts).values_list("policy__every", flat=True)
    return sorted({*policies.values_list("every", flat=True), *holding})


def answer(*, actor: User | None, run_name: str, environments: Sequence[Environment], step: int) -> str:
    """May the run go on after this step? The caller has checked that the actor may train in these environments."""
    unheard_of = policies_in_force().filter(environment__in=environments, every__lte=step)
    for policy in unheard_of.exclude(environment__run_parts__run__name=run_name):
        _expect(actor, run_name, policy.environment)
    # Only of the environments that the trainer names, so that a run can go on in a backup.
    halts = list(halts_on(run_name, environments))
    for halt in halts:
        _expect(actor, run_name, halt.environment)
    parts = list(_parts(run_name, environments).select_related("run", "environment__tier").order_by("pk"))
    policies = {one.environment_id: one for one in policies_in_force().filter(environment__run_parts__in=parts)}
    unnamed = [part.environment for part in parts if part.environment not in environments]
    if left := [halt.environment for halt in halts_on(run_name, unnamed)]:
        # Of those that it names, only a newcomer can be the backup.
        known = Watch.objects.filter(part__in=parts, named=True).values_list("part__environment", flat=True)
        expect_detour(run_name, [*left, *(one for one in environments if one.pk not in known)])
    at_gates = [
        _answer_for(part, policies.get(part.environment_id), step, named=part.environment in environments)
        for part in parts
    ]
    return strictest([*at_gates, *map(answer_under, halts)])


def lock(part: RunPart) -> Watch:
    return Watch.objects.select_for_update().get_or_create(part=part)[0]


def catch_up(part: RunPart) -> None:
    """Under the part's lock: checks the gates that wait, and those whose rollouts have changed since they passed."""
    summaries = _training(part).filter(step__gte=OuterRef("first_step"), step__lte=OuterRef("step"))
    present = Coalesce(Subquery(summaries.values("part").annotate(total=Sum("rollouts")).values("total")), 0)
    changed = part.gates.filter(state=Gate.State.PASSED).alias(present=present).exclude(rollouts=F("present"))
    due = part.gates.filter(state__in=Gate.WAITING) | part.gates.filter(pk__in=changed.values("pk"))
    for gate in due.select_related("policy", "audit"):
        gate.part = part
        check(gate)


def _parts(run_name: str, environments: Sequence[Environment]) -> QuerySet[RunPart]:
    """All of a run's, but only for a trainer that has a share in it."""
    shared = RunPart.objects.filter(run__name=run_name, environment__in=environments)
    return RunPart.objects.filter(run__in=shared.values("run"))


@transaction.atomic
def _expect(actor: User | None, run_name: str, environment: Environment) -> None:
    """A run that reaches a gate with nothing sent needs a page, where people see why it waits."""
    run, _ = Run.of_any_purpose.get_or_create(name=run_name)
    part, is_new = RunPart.of_any_purpose.get_or_create(run=run, environment=environment)
    if is_new:
        record(actor, "run.expected", part)


@transaction.atomic
def _answer_for(part: RunPart, policy: GatePolicy | None, step: int, named: bool) -> str:
    watch = lock(part)
    watch.asked_at, watch.asked_step, watch.named = timezone.now(), step, named
    watch.save(update_fields=["asked_at", "asked_step", "named"])
    if watch.stopped:
        return STOP
    catch_up(part)
    all_opened = watch.exempt or policy is None or _open_gates(part, policy, step)
    if Watch.objects.filter(part=part, stopped=True).exists():
        return STOP
    return CONTINUE if all_opened and not waiting_gates().filter(part=part, step__lte=step).exists() else WAIT


def _open_gates(part: RunPart, policy: GatePolicy, step: int) -> bool:
    """Whether every boundary up to this step now has its gate."""
    last = part.gates.last()
    for _ in range(MOST_OPENED_AT_ONCE):
        after = last.step if last else 0
        if next_boundary(after, policy.every) > step:
            return True
        if last and last.state in (Gate.State.MISSING, Gate.State.STOPPED):
            return False
        if waiting_gates().filter(part=part).count() >= MOST_WAITING:
            return False
        already_at = 0 if last and last.policy_id == policy.pk else _start_of(part, policy, step)
        boundary = next_boundary(after, policy.every, min(already_at, step))
        last = part.gates.create(policy=policy, first_step=after + 1 if last else 0, step=boundary)
        check(last)
    return False


def _start_of(part: RunPart, policy: GatePolicy, step: int) -> int:
    """Steps that came before the policy, or before the part's first rollout, share one gate."""
    earlier = part.rollouts.filter(split=Split.TRAINING, pk__lte=policy.after_rollout)
    first = _training(part).aggregate(first=Min("step", default=step + 1 if may_fall_silent(part) else 0))["first"]
    return int(max(earlier.aggregate(last=Max("step", default=0))["last"], first - 1))


def _training(part: RunPart) -> QuerySet[StepSummary]:
    return StepSummary.objects.filter(part=part, split=Split.TRAINING)
