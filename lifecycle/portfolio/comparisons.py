"""What shows only when environments are read together. Retired ones teach nothing, so they raise no signal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse

from findings.register.models import Finding, Kind, State
from lifecycle.portfolio.models import Concern, Tag
from lifecycle.portfolio.scopes import TaggedScope
from scopes.models import ClauseKind, Environment, Stage

MANY = 3  # Environments that reinforce a behaviour before its lack of a bound is a signal.


@dataclass(frozen=True)
class Use:
    """A tag on one clause."""

    environment: Environment
    key: str
    kind: str
    text: str
    created_at: datetime


@dataclass(frozen=True)
class Signal:
    title: str
    evidence: Sequence[Use | Finding]
    concerns: list[Concern]
    unrecorded: set[Environment]  # Where no concern accounts for it yet.
    tag: Tag | None = None
    flaw: str = ""

    @property
    def environments(self) -> set[Environment]:
        return {one.environment for one in self.evidence}

    @property
    def record_url(self) -> str:
        about = {"tag": self.tag.public_id} if self.tag else {"flaw": self.flaw}
        ids = sorted(one.public_id for one in self.environments)
        query = urlencode({"title": self.title, **about, "environments": ids}, doseq=True)
        return f"{reverse('record-portfolio-concern')}?{query}"


def uses_by_tag(scopes: Iterable[TaggedScope]) -> dict[Tag, list[Use]]:
    uses = defaultdict(list)
    for scope in scopes:
        for clause in scope.clauses:
            for tagging in clause.taggings:
                use = Use(scope.environment, clause.key, clause.kind, clause.text, tagging.created_at)
                uses[tagging.tag].append(use)
    return dict(sorted(uses.items(), key=lambda pair: pair[0].name))


def in_use(environments: QuerySet[Environment]) -> QuerySet[Environment]:
    return environments.exclude(stage=Stage.RETIRED)


def conflicts(uses: dict[Tag, list[Use]], concerns: Sequence[Concern]) -> Iterator[Signal]:
    """Reinforced here and forbidden there. Two scopes that each do both draw a line, and are not at odds."""
    for tag, all_uses in uses.items():
        reinforcing = [use for use in all_uses if use.kind == ClauseKind.REINFORCE]
        forbidding = [use for use in all_uses if use.kind == ClauseKind.NEVER]
        both = {use.environment for use in reinforcing} & {use.environment for use in forbidding}
        pairs = [(a, b) for a, b in product(reinforcing, forbidding) if not {a.environment, b.environment} <= both]
        if pairs:
            involved = {use for pair in pairs for use in pair}
            evidence = [use for use in reinforcing + forbidding if use in involved]
            title = f"“{tag}” is both rewarded and forbidden"
            yield Signal(title, evidence, *_records(pairs, [one for one in concerns if one.tag_id == tag.pk]), tag=tag)


def unbounded(uses: dict[Tag, list[Use]], concerns: Sequence[Concern]) -> Iterator[Signal]:
    """Any clause that forbids the behaviour, or rules on an edge of it, is a bound."""
    for tag, all_uses in uses.items():
        number = len({use.environment for use in all_uses})
        if number >= MANY and all(use.kind == ClauseKind.REINFORCE for use in all_uses):
            records = _records([[use] for use in all_uses], [one for one in concerns if one.tag_id == tag.pk])
            yield Signal(f"“{tag}” is rewarded in {number} environments, without a bound", all_uses, *records, tag=tag)


def repeated_flaws(environments: QuerySet[Environment], concerns: Sequence[Concern]) -> Iterator[Signal]:
    """Verified findings count too: what was taught before the fix stays taught, and the habit may be the lab's."""
    findings = Finding.objects.filter(environment__in=environments).exclude(state=State.DISMISSED)
    by_kind = defaultdict(list)
    for finding in findings.select_related("environment").order_by("environment__name", "number"):
        by_kind[finding.kind].append(finding)
    for kind in Kind:
        number = len({finding.environment for finding in by_kind[kind]})
        if number > 1 and kind != Kind.OTHER:
            records = _records([[one] for one in by_kind[kind]], [one for one in concerns if one.flaw == kind])
            yield Signal(f"{kind.label} in {number} environments", by_kind[kind], *records, flaw=kind)


def _records(
    facts: Iterable[Sequence[Use | Finding]], concerns: Sequence[Concern]
) -> tuple[list[Concern], set[Environment]]:
    """The concerns that account for some of these facts, and the environments of the facts that none accounts for.

    A closed concern does not speak for a clause that was tagged, or a flaw that was found, after it was closed.
    """
    reach = {one: {each.pk for each in one.environments.all()} | {one.counter_example_id} for one in concerns}
    used: set[Concern] = set()
    unrecorded: set[Environment] = set()
    for fact in facts:
        where, since = {part.environment.pk for part in fact}, max(part.created_at for part in fact)
        covering = {one for one in concerns if where <= reach[one] and (not one.closed_at or since <= one.closed_at)}
        used |= covering
        if not covering:
            unrecorded |= {part.environment for part in fact}
    return [one for one in concerns if one in used], unrecorded
