from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import Site, User
from lifecycle.redteam.models import Outcome, Probe
from reviews.access import overseen_environments
from scopes.access import DESIGN_READERS, environments_for
from scopes.models import Environment, Grant, Role

# Beside researchers: who writes probes, and checks other people's.
PROBERS = (Role.RED_TEAMER, Role.LEAD)

WAITING = Q(decision=None)
CONFIRMED = Q(decision__outcome=Outcome.CONFIRMED)


def probes_for(user: User) -> QuerySet[Probe]:
    """Not a senior's or an auditor's to read: a probe tells how the grader works."""
    return Probe.objects.filter(environment__in=environments_for(user, *DESIGN_READERS))


def access_probe(probes: QuerySet[Probe], public_id: UUID) -> Probe:
    related = ("environment__tier", "version", "scope", "author", "rollout", "decision__actor", "decision__finding")
    return get_object_or_404(probes.select_related(*related), public_id=public_id)


def decidable_probes(user: User) -> QuerySet[Probe]:
    if Site.load().single_person_mode:
        return Probe.objects.filter(environment__in=environments_for(user, *PROBERS))
    return decidable_under_two_person_rules(user)


def decidable_under_two_person_rules(user: User) -> QuerySet[Probe]:
    """Not their own, and not against their own design, which they would gain by rejecting."""
    designed = Grant.objects.filter(user=user, role=Role.DESIGNER).values("environment")
    probes = Probe.objects.filter(environment__in=environments_for(user, *PROBERS))
    return probes.exclude(author=user).exclude(environment__in=designed)


def unnamed_for(user: User, environment: Environment) -> set[int]:
    """Only researchers learn an auditor's name, and the lead auditor is one."""
    leads = environment.grants.filter(role=Role.LEAD).exclude(user=user)
    return set() if user.is_researcher else set(leads.values_list("user", flat=True))


def canary_material(user: User) -> QuerySet[Probe]:
    """Only those who keep the canaries learn whether a probe became one, and its author does not."""
    kept = overseen_environments(user)
    return decidable_probes(user).filter(CONFIRMED, environment__in=kept, rollout__isnull=False)
