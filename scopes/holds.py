"""How many grants a change of settings puts on hold."""

from scopes.access import live_grants, qualified_grants
from scopes.models import Environment


class HoldCounter:
    """Make it before the change, and ask it afterwards."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._live, self._qualified = self._read()

    def newly_held(self) -> int:
        """Those that no longer open the environment, or are no longer given work."""
        live, qualified = self._read()
        return len((self._live - live) | (self._qualified - qualified))

    def _read(self) -> list[set[int]]:
        return [
            set(grants.filter(environment=self._environment).values_list("pk", flat=True))
            for grants in (live_grants(), qualified_grants())
        ]
