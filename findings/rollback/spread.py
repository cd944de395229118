"""Where a confirmed exploit may have gone: into the run's other environments, and into the runs that came from it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from accounts.models import User
from findings.exploits import confirmed_violations
from findings.methods.rollback import Standing
from findings.rollback.advice import Advice, advice_by_part
from reviews.actions.audits import QUICK_SIZE
from reviews.models import Audit, Case, Outcome
from rollouts.access import run_parts_for
from rollouts.lineage.models import Descent
from rollouts.models import RunPart, StepSummary


@dataclass(frozen=True)
class Transfer:
    """`part` has not been sampled, and the same run learned an exploit in `sources`."""

    part: RunPart
    sources: list[RunPart]


@dataclass(frozen=True)
class Source:
    part: RunPart  # An ancestor's, with a confirmed exploit.
    left_at: int  # The ancestor's step at which the line left it.
    advice: Advice | None


@dataclass(frozen=True)
class Inheritance:
    run_id: int
    sources: list[Source]  # Those that the viewer may know of. If empty, the warning names nothing.


def exploited(parts: QuerySet[RunPart]) -> QuerySet[RunPart]:
    violations = confirmed_violations().filter(environment=OuterRef("environment"), rollout__part=OuterRef("pk"))
    return parts.filter(Exists(violations)).select_related("run", "environment")


def audited_parts(part_ids: Collection[int]) -> set[int]:
    """An audit has ended, and checked something. A gate's sample covers only a stretch, so it does not count."""
    settled = Q(items__case__state=Case.State.SETTLED)
    audits = Audit.objects.filter(part__in=part_ids, purpose=Audit.Purpose.ESTIMATE).annotate(
        drawn=Count("items"),
        checked=Count("items", filter=settled & ~Q(items__case__decision__outcome=Outcome.UNCHECKED)),
        pending=Count("items", filter=~settled & (Q(stopped_at=None) | Q(items__case__opened=True))),
    )
    rows = audits.filter(pending=0).values_list("part", "drawn", "checked")
    searched = Audit.objects.filter(part__in=part_ids, search__is_finished=True).exclude(
        search__outcome__startswith=Standing.NONE_CERTIFIED
    )
    return {part for part, drawn, checked in rows if checked >= QUICK_SIZE or 2 * checked > drawn} | set(
        searched.values_list("part", flat=True)
    )


def transfers_among(parts: QuerySet[RunPart]) -> list[Transfer]:
    """Both ends are among `parts`, so pass those that the viewer may see."""
    shared = parts.filter(Exists(parts.filter(run=OuterRef("run")).exclude(pk=OuterRef("pk"))))
    sources = defaultdict(list)
    for part in exploited(shared).order_by("environment__name"):
        sources[part.run_id].append(part)
    sampling = Audit.objects.filter(part=OuterRef("pk")).exclude(purpose=Audit.Purpose.GATE)
    begun = sampling.filter(Q(stopped_at=None) | Q(items__case__opened=True))
    unsampled = parts.filter(~Exists(begun), Exists(StepSummary.objects.filter(part=OuterRef("pk"))), run__in=sources)
    found = [
        Transfer(part, [source for source in sources[part.run_id] if source != part])
        for part in unsampled.select_related("run", "environment__tier").order_by("pk")
    ]
    return [transfer for transfer in found if transfer.sources]


def inheritances(parts: QuerySet[RunPart]) -> dict[int, list[Source]]:
    """By run, for the runs of `parts`. It reaches above the viewer's clearance: pages use `inheritances_for`."""
    descents = {descent.run_id: descent for descent in Descent.objects.all()}
    runs = set(parts.filter(run__in=descents).values_list("run", flat=True))
    lines = {run: list(_line_above(run, descents)) for run in runs}
    ancestors = {descent.parent_id for line in lines.values() for descent in line}
    tainted = defaultdict(list)
    for part in exploited(RunPart.objects.filter(run__in=ancestors)).order_by("pk"):
        tainted[part.run_id].append(part)
    if not tainted:
        return {}

    advice = advice_by_part(part.pk for its_parts in tainted.values() for part in its_parts)
    own: dict[int, dict[int, int]] = defaultdict(dict)
    for pk, run, environment in RunPart.objects.filter(run__in=runs).values_list("pk", "run", "environment"):
        own[run][environment] = pk
    audited = audited_parts([pk for by_environment in own.values() for pk in by_environment.values()])

    def still_warns(run: int, source: Source) -> bool:
        certified = source.advice and source.advice.certified
        if certified and source.left_at <= certified.checkpoint_step:
            return False
        # Where the descendant trains in the exploited environment too, only an audit there can answer.
        same = own[run].get(source.part.environment_id)
        return audited.isdisjoint([same] if same else own[run].values())

    found = {}
    for run, line in lines.items():
        sources = [Source(part, link.step, advice.get(part.pk)) for link in line for part in tainted[link.parent_id]]
        if warning := [source for source in sources if still_warns(run, source)]:
            found[run] = warning
    return found


def inheritances_for(user: User, parts: QuerySet[RunPart]) -> list[Inheritance]:
    """A researcher is warned even of what they may not see. An outsider learns nothing of other environments."""
    found = inheritances(parts)
    sources = [source.part.pk for its_sources in found.values() for source in its_sources]
    visible = set(run_parts_for(user).filter(pk__in=sources).values_list("pk", flat=True))
    warnings = [Inheritance(run, [one for one in found[run] if one.part.pk in visible]) for run in sorted(found)]
    return [warning for warning in warnings if warning.sources or user.is_researcher]


def _line_above(run: int, descents: Mapping[int, Descent]) -> Iterator[Descent]:
    while descent := descents.get(run):
        yield descent
        run = descent.parent_id
