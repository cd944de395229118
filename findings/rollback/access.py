from django.db.models import QuerySet

from accounts.models import User
from reviews.models import Audit
from scopes.models import Role
from scopes.people import people_of


def followers_of(audit: Audit) -> QuerySet[User]:
    """Who is told of a search's advice."""
    return people_of(audit.part.environment, Role.LEAD)
