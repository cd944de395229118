from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import User
from rollouts.models import Import, ImportPart, Rollout, RunPart
from scopes.access import environments_for
from scopes.models import Role


def run_parts_for(user: User) -> QuerySet[RunPart]:
    """Runs, steps and rewards are for researchers and the lead auditor."""
    return RunPart.objects.filter(environment__in=environments_for(user, Role.LEAD))


def rollouts_for(user: User) -> QuerySet[Rollout]:
    return Rollout.objects.filter(part__in=run_parts_for(user))


def imports_for(user: User) -> QuerySet[Import]:
    """A report tells of every environment that the import wrote to, so it takes clearance for them all."""
    cleared = environments_for(user)
    beyond = ImportPart.objects.filter(job=OuterRef("pk")).exclude(part__environment__in=cleared)
    return Import.objects.filter(~Exists(beyond), part__in=RunPart.objects.filter(environment__in=cleared))
