from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from reviews.access import audits_for
from reviews.models import Audit
from scopes.models import Role
from scopes.people import people_of


def access_audit(user: User, public_id: UUID) -> Audit:
    audits = audits_for(user).select_related("part__run", "part__environment", "scope", "started_by")
    return get_object_or_404(audits, public_id=public_id)


def followers_of(audit: Audit) -> QuerySet[User]:
    """Who is told of what comes of it: rollback advice, or a report."""
    return people_of(audit.part.environment, Role.LEAD)
