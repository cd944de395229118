"""A run that moves to a backup falls silent in the frozen environment, and later in the backup. Neither is a fault."""

from collections.abc import Iterable

from accounts.trail import record
from findings.gates.models import Detour
from rollouts.models import RunPart
from scopes.models import Environment


def expect_detour(run_name: str, environments: Iterable[Environment]) -> None:
    for environment in environments:
        if Detour.objects.get_or_create(run_name=run_name, environment=environment)[1]:
            record(None, "environment.detour_expected", environment)


def may_fall_silent(part: RunPart) -> bool:
    return Detour.objects.filter(run_name=part.run.name, environment=part.environment_id).exists()
