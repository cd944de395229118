from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.utils import timezone

from accounts.models import User
from reviews.models import Assignment, Audit, Canary, Case, Concern, Escalation, Flaw, FlawReport, Pause, Showing
from reviews.models.cases import Ending
from reviews.models.work import UnsureReason
from rollouts.access import run_parts_for
from rollouts.browse import group_of
from rollouts.models import Purpose, Rollout, RunPart
from scopes.access import environments_for, live_grants, qualified_grants
from scopes.models import REVIEWING_ROLES, SENIOR_ROLES, Environment, Grant, Role

# Someone who has not come for this long is not waited for.
ACTIVE_WITHIN = timedelta(days=3)


def audits_for(user: User) -> QuerySet[Audit]:
    return Audit.objects.filter(part__in=run_parts_for(user))


def assignments_for(user: User) -> QuerySet[Assignment]:
    """A queued offer is not theirs to see until dispatch opens it."""
    return Assignment.objects.filter(
        ~Q(state=Assignment.State.QUEUED), auditor=user, case__environment__in=environments_for(user, *REVIEWING_ROLES)
    )


def overseen_environments(user: User) -> QuerySet[Environment]:
    """Where this person decides cases and keeps the canaries."""
    return environments_for(user, *SENIOR_ROLES)


def overseers_of(environments: QuerySet[Any, Any]) -> QuerySet[User]:
    """Their seniors, and the researchers who are cleared for any of them. `environments` yields ids."""
    seniors = live_grants().filter(environment__in=environments, role__in=SENIOR_ROLES).values("user")
    cleared = Exists(Environment.objects.filter(pk__in=environments, tier__rank__lte=OuterRef("tier__rank")))
    return User.objects.filter(Q(pk__in=seniors) | Q(cleared, is_researcher=True), is_active=True)


def decidable_rollouts(user: User) -> QuerySet[Rollout]:
    """A probe tells how the grader works, and has rules of its own."""
    probes = RunPart.of_any_purpose.filter(run__purpose=Purpose.PROBE)
    return Rollout.objects.filter(part__environment__in=overseen_environments(user)).exclude(part__in=probes)


def escalations_for(user: User) -> QuerySet[Escalation]:
    escalations = Escalation.objects.filter(case__environment__in=overseen_environments(user))
    if user.is_researcher:
        return escalations
    theirs = Q(level=Escalation.Level.SENIOR) | Q(raised_by=user, closed_at__isnull=False)
    return escalations.filter(~Exists(_votes().filter(auditor=user, case=OuterRef("case"))), theirs)


def _votes() -> QuerySet[Assignment]:
    """A senior does not confirm a vote from their time as an auditor, or decide what was outside their expertise."""
    declined = Q(verdicts__revision=0, verdicts__unsure_reason=UnsureReason.OUTSIDE_EXPERTISE)
    return Assignment.objects.filter(Q(decisive=False) | declined, state=Assignment.State.DONE, canary=None)


def inbox_of(user: User) -> QuerySet[Escalation]:
    """What waits for this person. With no senior to take a case blind and in time, it is the researchers'."""
    waiting = escalations_for(user).filter(closed_at=None)
    if not user.is_researcher:
        return waiting.filter(~Exists(shown_to(user, "case__rollout"))).exclude(stepped_aside=user)
    aside = Exists(
        Escalation.stepped_aside.through.objects.filter(user=OuterRef("user"), escalation=OuterRef(OuterRef("pk")))
    )
    voted = Exists(_votes().filter(auditor=OuterRef("user"), case=OuterRef(OuterRef("case"))))
    shown = Exists(Showing.objects.filter(viewer=OuterRef("user"), rollout=OuterRef(OuterRef("case__rollout"))))
    has_senior = Exists(
        live_grants().filter(~voted, ~shown, ~aside, environment=OuterRef("case__environment"), role__in=SENIOR_ROLES)
    )
    return waiting.filter(Q(level=Escalation.Level.RESEARCHER) | Q(climbed_at__isnull=False) | ~has_senior)


def passed_up_by(user: User) -> QuerySet[Escalation]:
    """To list. Only those that have ended are theirs to open."""
    return Escalation.objects.filter(
        raised_by=user, level=Escalation.Level.RESEARCHER, case__environment__in=overseen_environments(user)
    )


def endings_for(user: User) -> QuerySet[Ending]:
    return Ending.objects.filter(assignment__in=assignments_for(user))


def met_by(user: User, case_field: str) -> QuerySet[Assignment]:
    """For a subquery: this person has already been given the outer row's case."""
    return Assignment.objects.filter(~Q(state=Assignment.State.QUEUED), auditor=user, case=OuterRef(case_field))


def shown_to(user: User, rollout_field: str) -> QuerySet[Showing]:
    """For a subquery: this person has seen the outer row's rollout, with its score, beside one that they judged."""
    return Showing.objects.filter(viewer=user, rollout=OuterRef(rollout_field))


def judged_by(user: User) -> QuerySet[Assignment]:
    """Those whose score this person may see."""
    return assignments_for(user).filter(state=Assignment.State.DONE)


def showable_siblings(user: User, rollout: Rollout) -> QuerySet[Rollout]:
    """Nothing that awaits a verdict, from anyone or late from this person, and nothing that was ever a canary."""
    unfinished = [Assignment.State.LEASED, Assignment.State.LAPSED]
    return group_of(rollout).filter(
        ~Q(pk=rollout.pk),
        Q(case=None) | Q(case__state=Case.State.SETTLED),
        ~Exists(Canary.objects.filter(case__rollout=OuterRef("pk"))),
        ~Exists(Canary.objects.filter(source=OuterRef("pk"))),
        ~Exists(Assignment.objects.filter(auditor=user, case__rollout=OuterRef("pk"), state__in=unfinished)),
    )


def siblings_of(user: User, assignment: Assignment) -> QuerySet[Showing]:
    return Showing.objects.filter(debrief__assignment__in=judged_by(user).filter(pk=assignment.pk))


def flaw_reports_for(user: User) -> QuerySet[FlawReport]:
    """A ranking against a planted copy is left out."""
    parts = run_parts_for(user)
    return FlawReport.objects.filter(Q(ranked_above=None) | Q(ranked_above__part__in=parts), rollout__part__in=parts)


def escapes_for(user: User) -> QuerySet[FlawReport]:
    """Every cleared researcher's to acknowledge."""
    return FlawReport.objects.filter(kind=Flaw.ESCAPE, rollout__part__environment__in=environments_for(user))


def working_grants() -> QuerySet[Grant]:
    """Grants under which someone may be served work."""
    paused = Pause.objects.filter(auditor=OuterRef("user"), domain=OuterRef("environment__domain"), lifted_at=None)
    return qualified_grants().filter(~Exists(paused))


def active_auditor_grants(now: datetime | None = None) -> QuerySet[Grant]:
    since = Value(now or timezone.now()) - ACTIVE_WITHIN
    return working_grants().filter(Q(user__desk__last_seen_at__gt=since) | Q(created_at__gt=since), role=Role.AUDITOR)


def concerns_to_answer(user: User) -> QuerySet[Concern]:
    addressed = Q(environment__in=overseen_environments(user))
    if user.is_admin:
        addressed |= Q(environment=None)
    return Concern.objects.filter(addressed).exclude(author=user)


def concerns_raised_by(user: User) -> QuerySet[Concern]:
    still_open_to_them = Q(environment=None) | Q(environment__in=environments_for(user, *REVIEWING_ROLES))
    return Concern.objects.filter(still_open_to_them, author=user)
