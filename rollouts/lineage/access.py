from django.db.models import QuerySet

from accounts.models import User
from rollouts.access import run_parts_for
from rollouts.models import Run, RunPart
from scopes.models import Environment


def runs_in(environments: QuerySet[Environment]) -> QuerySet[Run]:
    """A run may be named to whoever sees any one of its environments."""
    return Run.objects.filter(pk__in=RunPart.objects.filter(environment__in=environments).values("run"))


def runs_for(user: User) -> QuerySet[Run]:
    return Run.objects.filter(pk__in=run_parts_for(user).values("run"))


def whole_runs_for(user: User) -> QuerySet[Run]:
    """Those whose every environment this person sees."""
    return runs_for(user).exclude(pk__in=RunPart.objects.exclude(pk__in=run_parts_for(user)).values("run"))


def correctable_runs(user: User) -> QuerySet[Run]:
    """Taking a record away can lift a warning in any of the run's environments."""
    return whole_runs_for(user) if user.is_researcher else Run.objects.none()
