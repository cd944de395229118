"""The scopes in force with their tags, read in a fixed number of queries, and searched."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from lifecycle.portfolio.access import current_scopes
from lifecycle.portfolio.models import Tag, Tagging
from scopes.models import Clause, ClauseKind, Environment, ScopeVersion, note_scopes


@dataclass(frozen=True)
class TaggedClause:
    key: str
    kind: str
    text: str
    taggings: list[Tagging]

    @property
    def tags(self) -> list[Tag]:
        return [tagging.tag for tagging in self.taggings]


@dataclass(frozen=True)
class TaggedScope:
    environment: Environment
    version: ScopeVersion | None
    clauses: list[TaggedClause]

    @property
    def untagged(self) -> int:
        return sum(not clause.taggings for clause in self.clauses)

    def groups(self) -> list[tuple[ClauseKind, list[TaggedClause]]]:
        groups = [(kind, [clause for clause in self.clauses if clause.kind == kind]) for kind in ClauseKind]
        return [(kind, clauses) for kind, clauses in groups if clauses]


def read_scopes(environments: QuerySet[Environment]) -> list[TaggedScope]:
    versions = {scope.environment_id: scope for scope in current_scopes(environments)}
    taggings = defaultdict(list)
    for tagging in Tagging.objects.filter(environment__in=environments).select_related("tag").order_by("tag__name"):
        taggings[tagging.environment_id, tagging.key].append(tagging)
    clauses = defaultdict(list)
    note_scopes(*(scope.pk for scope in versions.values()))
    in_force = Clause.objects.filter(scope__in=versions.values())
    for owner, key, kind, text in in_force.values_list("scope__environment", "key", "kind", "text"):
        clauses[owner].append(TaggedClause(key, kind, text, taggings[owner, key]))
    return [
        TaggedScope(one, versions.get(one.pk), clauses[one.pk]) for one in environments.select_related("tier", "domain")
    ]


def search(scopes: Iterable[TaggedScope], text: str, tag: Tag | None) -> list[TaggedScope]:
    """The clauses that have the tag, and every word in their text, their tags or their environment's name or domain.

    A scope whose purpose alone has the words is listed without clauses.
    """
    words = text.casefold().split()

    def has_the_words(*parts: object) -> bool:
        whole = " ".join(str(part) for part in parts if part).casefold()
        return all(word in whole for word in words)

    found = []
    for scope in scopes:
        about = (scope.environment.name, scope.environment.slug, scope.environment.domain)
        clauses = [
            clause
            for clause in scope.clauses
            if (tag is None or tag in clause.tags) and has_the_words(*about, clause.text, *clause.tags)
        ]
        if clauses or (tag is None and has_the_words(*about, scope.version and scope.version.purpose)):
            found.append(replace(scope, clauses=clauses))
    return found
