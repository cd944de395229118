from accounts.models import User
from scopes.access import environments_for, live_grants
from scopes.models import SENIOR_ROLES


def keepers_of(environment_id: int) -> list[User]:
    """Who is told about a pool: the environment's seniors or, if it has none, the researchers cleared for it."""
    grants = live_grants().filter(environment=environment_id, role__in=SENIOR_ROLES)
    if seniors := list(User.objects.filter(pk__in=grants.values("user"))):
        return seniors
    researchers = User.objects.filter(is_researcher=True, is_active=True)
    return [user for user in researchers if environments_for(user).filter(pk=environment_id).exists()]
