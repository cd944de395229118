from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Site, User
from lifecycle.changes.models import Proposal, ScopeQuestion
from lifecycle.stages.models import StageChange
from reviews.models import Decision, Verdict
from scopes.access import AUTHORS, DESIGN_READERS, PROPOSERS, environments_for
from scopes.models import SENIOR_ROLES, Environment, Role, Stage

# Beside researchers: who may put a question to the designer.
ASKERS = (Role.RED_TEAMER, *SENIOR_ROLES)


def fresh_drafts() -> QuerySet[Environment]:
    """Never out of design, and with nothing judged: nobody relies on their scopes yet."""
    moved = StageChange.objects.filter(environment=OuterRef("pk"))
    judged = Verdict.objects.filter(assignment__case__environment=OuterRef("pk"))
    decided = Decision.objects.filter(case__environment=OuterRef("pk"))
    return Environment.objects.filter(~Exists(moved), ~Exists(judged), ~Exists(decided), stage=Stage.DESIGN)


def changed_without_approval(user: User) -> QuerySet[Environment]:
    """Where this person's edit of the scope is saved at once. A first version has nothing to be compared with."""
    if user.is_researcher and Site.load().single_person_mode:
        return environments_for(user)
    unwritten = Q(pk__in=Environment.objects.filter(scopes=None))
    fresh = Q(pk__in=fresh_drafts()) if user.is_researcher else Q()
    return environments_for(user, *AUTHORS).filter(unwritten | fresh)


def needs_approval(user: User, environment: Environment) -> bool:
    return not changed_without_approval(user).filter(pk=environment.pk).exists()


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
