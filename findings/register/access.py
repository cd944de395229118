from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from findings.register.models import RESOLVED, Finding
from scopes.access import environments_for, live_grants, may
from scopes.models import Environment, Role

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


def designers_of(environment: Environment) -> QuerySet[User]:
    return User.objects.filter(pk__in=live_grants().filter(environment=environment, role=Role.DESIGNER).values("user"))


def possible_owners(environment: Environment) -> QuerySet[User]:
    """The lab's own people: the third party finds flaws, and does not mend them."""
    cleared = Q(is_researcher=True, is_active=True, tier__rank__gte=environment.tier.rank)
    return User.objects.filter(cleared | Q(pk__in=designers_of(environment))).order_by("name")
