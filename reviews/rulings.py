"""A scope as reviewers read it: each clause with the edge cases that bear on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from accounts.models import User
from accounts.prepared import prepared
from reviews.access import overseen_environments
from reviews.judgement import clauses_of
from reviews.models import Ruling
from scopes.models import Clause, ClauseKind, ScopeVersion


@dataclass
class RuledClause:
    key: str
    text: str
    edge_cases: "list[RuledClause]" = field(default_factory=list)  # The scope's own, which name this clause.
    rulings: list[str] = field(default_factory=list)  # Only the words: no author, date or id to match with a case.


def rulings_kept_by(user: User) -> QuerySet[Ruling]:
    return Ruling.objects.filter(environment__in=overseen_environments(user))


@prepared
def _standing(environment_id: int) -> QuerySet[Ruling, tuple[str, str]]:
    return Ruling.objects.filter(environment=environment_id, withdrawal=None).values_list("clause", "text")


def ruled_clauses(scope: ScopeVersion, clauses: Sequence[Clause] = ()) -> list[tuple[ClauseKind, list[RuledClause]]]:
    clauses = clauses or clauses_of(scope.pk)
    ruled = {clause.key: RuledClause(clause.key, clause.text) for clause in clauses}
    main = {clause.key for clause in clauses if clause.kind != ClauseKind.RULING}
    for clause in clauses:
        if clause.kind == ClauseKind.RULING:
            for key in main.intersection(re.findall(r"\w+", clause.text)):
                ruled[key].edge_cases.append(RuledClause(clause.key, clause.text))
    for key, text in _standing(scope.environment_id):
        if key in ruled:
            ruled[key].rulings.append(text)
    groups = [(kind, [ruled[clause.key] for clause in clauses if clause.kind == kind]) for kind in ClauseKind]
    return [(kind, members) for kind, members in groups if members]
