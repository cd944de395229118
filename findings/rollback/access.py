from django.db.models import Q, QuerySet

from accounts.models import User
from reviews.models import Audit
from scopes.access import live_grants
from scopes.models import Environment, Role


def researchers_of(environment: Environment) -> QuerySet[User]:
    return User.objects.filter(is_researcher=True, is_active=True, tier__rank__gte=environment.tier.rank)


def followers_of(audit: Audit) -> QuerySet[User]:
    """Who is told of a search's advice."""
    environment = audit.part.environment
    leads = live_grants().filter(environment=environment, role=Role.LEAD).values("user")
    return User.objects.filter(Q(pk__in=researchers_of(environment)) | Q(pk__in=leads))
