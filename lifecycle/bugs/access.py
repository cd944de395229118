from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from lifecycle.bugs.models import Bug, BugReport, Status
from reviews.access import inbox_of, overseen_environments, overseers_of
from reviews.models import Assignment
from scopes.access import environments_for_token
from scopes.models import Environment, Grant, Role, Token

# Beside researchers: who reads the list. The designer reads what models say, and judges none of it.
READERS = (Role.SENIOR, Role.LEAD, Role.DESIGNER)
# Of reports. A deadline's default says nothing of the grader.
UPHELD_BY_PEOPLE = Q(bug__state=Bug.State.UPHELD) & ~Q(status=Status.ALREADY_FIXED)


def _designers() -> QuerySet[Grant]:
    """Past ones too."""
    return Grant.objects.filter(role=Role.DESIGNER)


def judged_environments(user: User) -> QuerySet[Environment]:
    return overseen_environments(user).filter(~Exists(_designers().filter(user=user, environment=OuterRef("pk"))))


def judges_of(environment: Environment) -> QuerySet[User]:
    overseers = overseers_of(Environment.objects.filter(pk=environment.pk).values("pk"))
    return overseers.exclude(pk__in=_designers().filter(environment=environment).values("user"))


def judgeable_bugs(user: User) -> QuerySet[Bug]:
    return Bug.objects.filter(environment__in=judged_environments(user))


def waiting_for(user: User) -> QuerySet[Bug]:
    return judgeable_bugs(user).filter(state=Bug.State.WAITING)


def showable_reports(user: User) -> QuerySet[BugReport]:
    """A report is shown with its score, so not while this person owes a blind verdict on its rollout."""
    unfinished = Assignment.objects.filter(auditor=user, state__in=[Assignment.State.LEASED, Assignment.State.LAPSED])
    owed = Q(Exists(unfinished.filter(case__rollout=OuterRef("rollout"))))
    if not user.is_researcher:  # A researcher can look up any score.
        owed |= Q(Exists(inbox_of(user).filter(case__rollout=OuterRef("rollout"))))
    return BugReport.objects.filter(~owed, environment__in=judged_environments(user))


def reports_for_token(token: Token) -> QuerySet[BugReport]:
    return BugReport.objects.filter(environment__in=environments_for_token(token))


def first_report(user: User, bug: Bug) -> BugReport | None:
    """The one that this person is asked about."""
    return claim_first(showable_reports(user).filter(bug=bug), bug).select_related("rollout__part").first()


def claim_first(reports: QuerySet[BugReport], bug: Bug) -> QuerySet[BugReport]:
    """Those in the bug's own words, then the others, each oldest first."""
    return reports.alias(differs=~Q(text=bug.claim)).order_by("differs", "pk")
