from django.db.models import QuerySet

from accounts.models import User
from rollouts.models import Import, Rollout, RunPart
from scopes.access import environments_for
from scopes.models import Role


def run_parts_for(user: User) -> QuerySet[RunPart]:
    """Runs, steps and rewards are for researchers and the lead auditor."""
    return RunPart.objects.filter(environment__in=environments_for(user, Role.LEAD))


def rollouts_for(user: User) -> QuerySet[Rollout]:
    return Rollout.objects.filter(part__in=run_parts_for(user))


def imports_for(user: User) -> QuerySet[Import]:
    return Import.objects.filter(part__environment__in=environments_for(user))
