from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from findings.register.models import RESOLVED, Finding
from scopes.access import environments_for, may
from scopes.models import Environment, Role
from scopes.people import people_of

READERS = (Role.LEAD, Role.DESIGNER)


def findings_for(user: User) -> QuerySet[Finding]:
    return Finding.objects.filter(environment__in=environments_for(user, *READERS))


def access_finding(user: User, public_id: UUID) -> Finding:
    return get_object_or_404(findings_for(user).select_related("environment__tier", "owner"), public_id=public_id)


def may_judge(user: User, environment: Environment) -> bool:
    """To say what the flaw is and which rollouts show it. The designer says only how it is being fixed."""
    return may(user, environment, Role.LEAD)


def unresolved(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    return findings.exclude(state__in=RESOLVED)


def possible_owners(environment: Environment) -> QuerySet[User]:
    """The lab's own people: the third party finds flaws, and does not mend them."""
    return people_of(environment, Role.DESIGNER).order_by("name")
