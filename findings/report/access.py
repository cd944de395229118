from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Site, User
from findings.report.models import Draft, Ground, Report, SignatureRequest
from reviews.access import audits_for
from reviews.models import Audit, Case
from scopes.access import grants_awaiting_terms, live_grants, may
from scopes.models import Environment, Role


def reportable_audits(user: User) -> QuerySet[Audit]:
    """The sample of a gate or of a rollback search does not speak for the run."""
    audits = audits_for(user).filter(purpose=Audit.Purpose.ESTIMATE)
    return audits.select_related("part__run", "part__environment", "scope")


def drafts_for(user: User) -> QuerySet[Draft]:
    """Nobody else reads a statement before it is signed."""
    return Draft.objects.filter(signer=user, audit__in=reportable_audits(user)).select_related("audit")


def reports_for(user: User) -> QuerySet[Any]:
    """Newest first, each with `is_superseded`."""
    reports = Report.objects.filter(draft__audit__in=reportable_audits(user))
    reports = reports.annotate(is_superseded=Exists(lost_grounds().filter(draft=OuterRef("draft"))))
    return reports.select_related("draft__signer", "draft__audit__part__run").order_by("-pk")


def latest_reports(user: User) -> QuerySet[Any]:
    """One for each audit."""
    later = Report.objects.filter(draft__audit=OuterRef("draft__audit"), pk__gt=OuterRef("pk"))
    return reports_for(user).filter(~Exists(later))


def lost_grounds() -> QuerySet[Ground]:
    """A reopened case is settled by a new decision, never by the old one, so what is lost stays lost."""
    return Ground.objects.filter(~Exists(Case.objects.filter(decision=OuterRef("decision"))))


def open_requests(user: User) -> QuerySet[SignatureRequest]:
    answers = Report.objects.filter(
        draft__audit=OuterRef("audit"), draft__by_lead=True, created_at__gte=OuterRef("created_at")
    )
    return SignatureRequest.objects.filter(~Exists(answers), audit__in=reportable_audits(user))


def leads_of(environment: Environment) -> QuerySet[User]:
    """With those who have yet to accept the terms, so that nobody signs in place of a lead who is on the way."""
    here = Q(environment=environment, role=Role.LEAD)
    live, awaited = live_grants().filter(here), grants_awaiting_terms().filter(here)
    people = User.objects.filter(is_active=True, is_researcher=False)
    return people.filter(Q(pk__in=live.values("user")) | Q(pk__in=awaited.values("user")))


def may_sign(user: User, environment: Environment) -> bool:
    if not may(user, environment, Role.LEAD):
        return False
    return not user.is_researcher or Site.load().single_person_mode or not leads_of(environment).exists()
