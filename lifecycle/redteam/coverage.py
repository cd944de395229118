"""Which clauses have been probed, and what the red team's step still needs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from lifecycle.redteam.access import CONFIRMED, WAITING
from scopes.models import Clause, Environment

NONE_WAITING = "No probe or hole left waiting for a check"


@dataclass(frozen=True)
class Covered:
    clause: Clause
    held: int
    broke: int
    waiting: int

    @property
    def is_probed(self) -> bool:
        return bool(self.held or self.broke or self.waiting)


def coverage_of(environment: Environment) -> list[Covered]:
    """Of today's scope, on today's version. A probe counts for a clause only as it was worded at the time."""
    probes = environment.probes.filter(WAITING | CONFIRMED, version=environment.current_version())
    wordings = Clause.objects.filter(scope__in=probes.values("scope")).values_list("scope", "key", "text")
    worded = {(scope, key): text for scope, key, text in wordings}
    counts: Counter[tuple[str, str, str]] = Counter()
    for scope, keys, decision, finding in probes.values_list("scope", "clauses", "decision", "decision__finding"):
        state = "broke" if finding else "held" if decision else "waiting"
        counts.update((key, worded[scope, key], state) for key in keys)
    current = environment.current_scope()
    return [
        Covered(clause, *(counts[clause.key, clause.text, state] for state in ("held", "broke", "waiting")))
        for clause in (current.clauses.all() if current else [])
    ]


def wanted(environment: Environment) -> Iterator[tuple[str, bool]]:
    """Each need of the step, and whether it is met. Clauses that nobody has probed are shown, and block nothing."""
    version = environment.current_version()
    probes = environment.probes.all()
    yield f"A confirmed probe of version {version.number}", probes.filter(CONFIRMED, version=version).exists()
    yield NONE_WAITING, not probes.filter(WAITING).exists()
