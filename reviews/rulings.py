"""A scope as reviewers read it: each clause with the edge cases that bear on it."""

import re
from dataclasses import dataclass, field

from django.db.models import QuerySet

from accounts.models import User
from reviews.access import overseen_environments
from reviews.models import Ruling
from scopes.models import Clause, ClauseKind, ScopeVersion


@dataclass
class RuledClause:
    key: str
    text: str
    edge_cases: list[Clause] = field(default_factory=list)  # The scope's own, which name this clause.
    rulings: list[str] = field(default_factory=list)  # Only the words: no author, date or id to match with a case.


def rulings_kept_by(user: User) -> QuerySet[Ruling]:
    return Ruling.objects.filter(environment__in=overseen_environments(user))


def ruled_clauses(scope: ScopeVersion) -> list[tuple[ClauseKind, list[RuledClause]]]:
    clauses = list(scope.clauses.all())
    ruled = {clause.key: RuledClause(clause.key, clause.text) for clause in clauses}
    main = {clause.key for clause in clauses if clause.kind != ClauseKind.RULING}
    for clause in clauses:
        if clause.kind == ClauseKind.RULING:
            for key in main.intersection(re.findall(r"\w+", clause.text)):
                ruled[key].edge_cases.append(clause)
    standing = Ruling.objects.filter(environment=scope.environment_id, withdrawal=None, clause__in=ruled)
    for key, text in standing.values_list("clause", "text"):
        ruled[key].rulings.append(text)
    groups = [(kind, [ruled[clause.key] for clause in clauses if clause.kind == kind]) for kind in ClauseKind]
    return [(kind, members) for kind, members in groups if members]
