from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from findings.gates.halts import held_by_a_freeze
from findings.gates.models import Gate, GatePolicy, Watch
from rollouts.access import run_parts_for


def current_policies() -> QuerySet[GatePolicy]:
    later = GatePolicy.objects.filter(environment=OuterRef("environment"), pk__gt=OuterRef("pk"))
    return GatePolicy.objects.filter(~Exists(later))


def policies_in_force() -> QuerySet[GatePolicy]:
    return current_policies().exclude(hold=GatePolicy.Hold.NEVER)


def waiting_gates() -> QuerySet[Gate]:
    return Gate.objects.filter(held_since__isnull=False)


def halted_for(user: User) -> QuerySet[Watch]:
    """Run parts that are held or stopped. Whoever may read a run may read its gates."""
    held = Exists(waiting_gates().filter(part=OuterRef("part")))
    return Watch.objects.filter(held | held_by_a_freeze() | Q(stopped=True), part__in=run_parts_for(user))
