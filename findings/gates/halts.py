"""An environment that was frozen or retired holds every run that trains in it, whatever its gate policy."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from findings.gates.models import Halt, Override
from findings.methods.gates import STOP, WAIT
from rollouts.models import RunPart
from scopes.models import Environment, Stage


def halts_on(run_name: str, environments: Sequence[Environment]) -> QuerySet[Halt]:
    return _unexempted(run_name).filter(environment__in=environments).select_related("environment")


def held_by_a_freeze() -> Q:
    """Of a `Watch`: its trainer has asked since the freeze, and has not gone on in a backup."""
    halts = _unexempted(OuterRef(OuterRef("part__run__name"))).exclude(environment__stage=Stage.RETIRED)
    return Q(
        Exists(halts.filter(environment=OuterRef("part__environment"), since__lte=OuterRef("asked_at"))), named=True
    )


def _unexempted(run_name: str | OuterRef) -> QuerySet[Halt]:
    """An exemption counts only if it was given knowing of the halt, as for a run that tries the fix out."""
    exempted = Override.objects.filter(
        part__run__name=run_name,
        part__environment=OuterRef("environment"),
        part__watch__exempt=True,
        answer=Override.Answer.EXEMPT,
        created_at__gte=OuterRef("since"),
    )
    return Halt.objects.filter(~Exists(exempted))


def is_halted(part: RunPart) -> bool:
    return halts_on(part.run.name, [part.environment]).exists()


def answer_under(halt: Halt) -> str:
    """A freeze may be lifted within minutes, so the run is kept alive."""
    return STOP if halt.environment.stage == Stage.RETIRED else WAIT
