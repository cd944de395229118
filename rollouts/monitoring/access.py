from django.db.models import QuerySet

from accounts.models import User
from rollouts.monitoring.models import Monitor
from scopes.access import environments_for


def monitors_to_change(user: User) -> QuerySet[Monitor]:
    """Researchers change monitors. Their flags are for whoever may read the run: see `run_parts_for`."""
    return Monitor.objects.filter(environment__in=environments_for(user))
