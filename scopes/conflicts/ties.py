"""People's ties, held against the organisations that an environment concerns."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet

from accounts.models import User
from accounts.models.vetting import Declaration
from scopes.conflicts.names import is_alike, is_same
from scopes.models import Grant, Role


class Ties:
    """Reads the organisations only. A declaration's details are for admins, and a match would give them away."""

    def __init__(self, people: Iterable[int] | None = None) -> None:
        declarations = Declaration.objects.order_by("pk")
        self.latest: dict[int, Declaration] = {}
        self._ever: dict[int, set[str]] = defaultdict(set)
        for declaration in declarations if people is None else declarations.filter(user__in=people):
            self.latest[declaration.user_id] = declaration
            self._ever[declaration.user_id].update(declaration.organisations)

    def conflicts(self, user: User, role: str, parties: Iterable[str]) -> list[str]:
        """Each one rules the person out."""
        found = []
        for party in parties:
            if user.organisation and is_same(user.organisation.name, party):
                if role != Role.DESIGNER:  # Whoever built it is named so that its own people do not judge it.
                    found.append(f"{user} belongs to {user.organisation}, which this environment concerns.")
            elif typed := next((name for name in self._declared(user) if is_same(name, party)), None):
                found.append(f"{user} declared a tie to “{typed}”, and this environment concerns {party}.")
        return found

    def doubts(self, user: User, parties: Iterable[str]) -> list[str]:
        """Each one is for a researcher to judge."""
        current = self._declared(user) + ([user.organisation.name] if user.organisation else [])
        found = []
        for party in parties:
            if any(is_same(name, party) for name in current):
                continue
            if typed := next((name for name in current if is_alike(name, party)), None):
                found.append(f"{user} has a tie to “{typed}”, which may be {party}. This environment concerns it.")
            elif any(is_same(name, party) for name in self._ever.get(user.pk, ())):
                found.append(f"{user} once declared a tie to {party}, which this environment concerns.")
        return found

    def _declared(self, user: User) -> list[str]:
        return list(self.latest[user.pk].organisations) if user.pk in self.latest else []


def in_conflict(grants: QuerySet[Grant], parties: list[str]) -> dict[Grant, list[str]]:
    """Which of one environment's grants these names would end, and why."""
    held = list(grants.select_related("user__organisation").order_by("user__name"))
    ties = Ties(grant.user_id for grant in held)
    return {grant: found for grant in held if (found := ties.conflicts(grant.user, grant.role, parties))}
