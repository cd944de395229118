"""Which monitors an environment has, and the clause that each is tied to."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, F, Max, Min, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from rollouts import locks
from rollouts.models import RunPart
from rollouts.monitoring.models import Monitor, Tally
from rollouts.monitors.registry import BUILT_IN
from scopes.models import Clause, ClauseKind, Environment, ScopeVersion


def hold(environment_id: int, shared: bool = False) -> None:
    """Until the transaction ends, no rollout of the environment is removed, and nobody else changes its monitors."""
    locks.hold(locks.REWARDS, [environment_id], shared=True)
    locks.hold(locks.MONITORS, [environment_id], shared=shared)


def monitors_of(environment: Environment) -> list[Monitor]:
    """All of them. The built-in ones are made on first use, and clauses follow the current scope."""
    scope = environment.current_scope()
    number = scope.number if scope else 0
    monitors = list(environment.monitors.all())
    if BUILT_IN.keys() <= {one.key for one in monitors} and all(one.scope_number == number for one in monitors):
        return monitors
    with transaction.atomic():
        hold(environment.pk)
        known = set(environment.monitors.values_list("key", flat=True))
        if missing := [one for one in BUILT_IN.values() if one.key not in known]:
            Monitor.objects.bulk_create(
                Monitor(environment=environment, key=one.key, name=one.name, kind=Monitor.Kind.BUILT_IN)
                for one in missing
            )
            tally_again(environment)
        monitors = list(environment.monitors.all())
        clauses = list(scope.clauses.all()) if scope else []
        for monitor in monitors:
            monitor.scope_number = number
            if not monitor.clause_chosen or monitor.clause_key not in {"", *(clause.key for clause in clauses)}:
                words = BUILT_IN[monitor.key].scope_words if monitor.key in BUILT_IN else ()
                monitor.clause_key, monitor.clause_chosen = likely_clause(words, clauses), False
        Monitor.objects.bulk_update(monitors, ["scope_number", "clause_key", "clause_chosen"])
    return monitors


def likely_clause(words: Sequence[str], clauses: Sequence[Clause]) -> str:
    """The prohibition that has most of the words. With none, no clause: a wrong one would mislead the reader."""
    counts = {
        clause.key: sum(word in clause.text.lower() for word in words)
        for clause in clauses
        if clause.kind == ClauseKind.NEVER
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ""


def tally_again(environment: Environment) -> None:
    Tally.objects.filter(part__environment=environment).update(through=0)


def out_of_date() -> QuerySet[Environment]:
    """Those with runs whose monitors are older than the scope, or than this release."""
    newest = ScopeVersion.objects.filter(environment=OuterRef("pk")).values("environment").annotate(last=Max("number"))
    return (
        Environment.objects.filter(pk__in=RunPart.objects.values("environment"))
        .annotate(
            built_in=Count("monitors", filter=Q(monitors__key__in=list(BUILT_IN))),
            tied_to=Min("monitors__scope_number"),
            newest=Coalesce(Subquery(newest.values("last")), 0),
        )
        .filter(Q(built_in__lt=len(BUILT_IN)) | Q(tied_to__lt=F("newest")))
    )
