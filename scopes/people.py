"""Who has a part in an environment. `access` asks the other way round."""

from django.db.models import Q, QuerySet

from accounts.models import User
from scopes.access import live_grants
from scopes.models import Environment, Role


def researchers_of(environment: Environment) -> QuerySet[User]:
    return User.objects.filter(_researches(environment))


def designers_of(environment: Environment) -> QuerySet[User]:
    return User.objects.filter(_holds(environment, Role.DESIGNER))


def people_of(environment: Environment, *roles: Role) -> QuerySet[User]:
    """The cleared researchers, and the holders of these roles."""
    return User.objects.filter(_researches(environment) | _holds(environment, *roles)).select_related("tier")


def _researches(environment: Environment) -> Q:
    return Q(is_researcher=True, is_active=True, tier__rank__gte=environment.tier.rank)


def _holds(environment: Environment, *roles: Role) -> Q:
    return Q(pk__in=live_grants().filter(environment=environment, role__in=roles).values("user"))
