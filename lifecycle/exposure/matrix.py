"""Holdings as the rows and cells of a table."""

from dataclasses import dataclass

from accounts.models import User
from scopes.access import environments_for
from scopes.exposure.holdings import RESEARCHER, Holding, Sight, State
from scopes.models import Environment, Role

# From the least seen to the most.
ROLES = {
    Role.AUDITOR.value: ("A", "Auditor"),
    Role.SENIOR.value: ("S", "Senior"),
    Role.RED_TEAMER.value: ("R", "Red teamer"),
    Role.DESIGNER.value: ("D", "Designer"),
    Role.LEAD.value: ("L", "Lead auditor"),
    RESEARCHER: ("✱", "Researcher"),
}
WHEN = {State.OPEN: "now", State.ON_HOLD: "on hold", State.PAST: "in the past"}


@dataclass(frozen=True)
class Cell:
    mark: str
    state: str
    words: str


def cells(holding: Holding, environments: list[Environment]) -> list[Cell | None]:
    draw = _of_person if holding.is_person else _of_organisation
    return [draw(sights) if (sights := holding.sights.get(each.pk)) else None for each in environments]


def researchers_by_reach(environments: list[Environment]) -> list[tuple[int, list[User]]]:
    """Each tier's researchers, with how many of these environments they can open."""
    by_rank: dict[int, list[User]] = {}
    for user in User.objects.filter(is_active=True, is_researcher=True).select_related("tier"):
        by_rank.setdefault(user.tier.rank, []).append(user)
    ids = [each.pk for each in environments]
    return [
        (environments_for(people[0]).filter(pk__in=ids).count(), people)
        for _, people in sorted(by_rank.items(), reverse=True)
    ]


def _of_person(sights: list[Sight]) -> Cell:
    ranked = sorted(set(sights), key=lambda sight: (sight.state, list(ROLES).index(sight.role)), reverse=True)
    words = "; ".join(f"{ROLES[sight.role][1]} {WHEN[sight.state]}" for sight in ranked)
    return Cell(ROLES[ranked[0].role][0], ranked[0].state.name.lower(), words)


def _of_organisation(sights: list[Sight]) -> Cell:
    states = {sight.person: sight.state for sight in sorted(sights, key=lambda sight: sight.state)}
    counts = {state: number for state in WHEN if (number := list(states.values()).count(state))}
    words = "People: " + ", ".join(f"{number} {WHEN[state]}" for state, number in counts.items())
    return Cell(str(counts[max(counts)]), max(counts).name.lower(), words)
