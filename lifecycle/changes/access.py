from django.db.models import Q, QuerySet

from accounts.models import Site, User
from lifecycle.changes.models import Proposal, ScopeQuestion
from scopes.access import AUTHORS, DESIGN_READERS, environments_for, live_grants
from scopes.drafts import PROPOSERS
from scopes.models import SENIOR_ROLES, Environment, Role

# Beside researchers: who may put a question to the designer.
ASKERS = (Role.RED_TEAMER, *SENIOR_ROLES)


def proposals_for(user: User) -> QuerySet[Proposal]:
    """Not a senior's to read: the discussion may well mention the grader."""
    return Proposal.objects.filter(environment__in=environments_for(user, *DESIGN_READERS))


def own_proposals(user: User) -> QuerySet[Proposal]:
    return Proposal.objects.filter(author=user, environment__in=environments_for(user, *PROPOSERS))


def decidable_proposals(user: User) -> QuerySet[Proposal]:
    proposals = Proposal.objects.filter(environment__in=environments_for(user, *AUTHORS))
    return proposals if Site.load().single_person_mode else proposals.exclude(author=user)


def answerable_questions(user: User) -> QuerySet[ScopeQuestion]:
    return ScopeQuestion.objects.filter(environment__in=environments_for(user, *AUTHORS))


def questions_for(user: User) -> QuerySet[ScopeQuestion]:
    """Askers read only their own: a red teamer's may tell of the grader, and a senior's of a canary."""
    own = Q(asker=user, environment__in=environments_for(user, *ASKERS))
    return ScopeQuestion.objects.filter(own | Q(pk__in=answerable_questions(user)))


def designers_of(environment: Environment) -> QuerySet[User]:
    return User.objects.filter(pk__in=live_grants().filter(environment=environment, role__in=AUTHORS).values("user"))


def researchers_of(environment: Environment) -> QuerySet[User]:
    return User.objects.filter(is_researcher=True, is_active=True, tier__rank__gte=environment.tier.rank)
