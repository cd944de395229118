"""Cases that nobody is left to review."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from accounts.models import User
from accounts.prepared import prepared
from reviews.access import active_auditor_grants
from reviews.models import (
    Assignment,
    Case,
    Escalation,
    Item,
    Mode,
    Showing,
)
from scopes.models import Grant


def _sent_up() -> QuerySet[Case]:
    for_want_of_auditors = Escalation.objects.filter(closed_at=None, reason=Escalation.Reason.NO_AUDITOR)
    return Case.objects.filter(pk__in=for_want_of_auditors.values("case"))


def _untaken() -> QuerySet[Case]:
    waiting = Case.objects.filter(state=Case.State.OPEN, held__lt=F("wanted"), held=0)
    # A union, since each half has an index and an OR of them has none.
    return Case.objects.filter(pk__in=waiting.values("pk").union(_sent_up().values("pk")))


@prepared
def environments_with_untaken_cases() -> QuerySet[Case, int]:
    return _untaken().values_list("environment", flat=True).distinct()


@prepared
def sent_up_in(environment_id: int) -> QuerySet[Case, int]:
    return _sent_up().filter(environment=environment_id).values_list("pk", flat=True)


@prepared
def stranded_in(environment_id: int, auditors: Collection[int]) -> QuerySet[Case, int]:
    return _stranded(_untaken().filter(environment=environment_id), auditors)


@prepared
def active_auditors(environment_id: int, now: datetime) -> QuerySet[Grant, int]:
    return active_auditor_grants(now).filter(environment=environment_id).values_list("user", flat=True)


@prepared
def if_stranded(case_id: int, auditors: Collection[int]) -> QuerySet[Case, int]:
    return _stranded(Case.objects.filter(pk=case_id), auditors)


def _stranded(cases: QuerySet[Case], auditors: Collection[int]) -> QuerySet[Case, int]:
    """Everyone who could be served it has met it, or has been shown it as a sibling.

    With no auditors at all, unopened cases wait, so that an audit can be drawn before anyone is assigned.
    """
    shown = Showing.objects.filter(rollout=OuterRef(OuterRef("rollout")))
    given = Assignment.objects.filter(~Q(state=Assignment.State.QUEUED), auditor=OuterRef("pk"))
    fresh = User.objects.filter(
        ~Exists(given.filter(case=OuterRef(OuterRef("pk")))),
        ~Exists(given.filter(canary__source=OuterRef(OuterRef("rollout")))),
        ~Exists(shown.filter(viewer=OuterRef("pk"))),
        pk__in=auditors,
    )
    was_shown = Q(Exists(Showing.objects.filter(rollout=OuterRef("rollout"))))
    for_auditors = Q(Q(opened=True) | was_shown if auditors else Q(opened=True), ~Exists(fresh), turn__isnull=False)

    # In a researcher's own audit, they are the only reviewer.
    own = Item.objects.filter(
        Q(audit__stopped_at=None) | Q(case__opened=True), case=OuterRef("pk"), audit__mode=Mode.OWN
    )
    fresh_owner = own.filter(~Exists(shown.filter(viewer=OuterRef("audit__started_by"))))
    for_owners = Q(was_shown, Exists(own), ~Exists(fresh_owner), turn=None)
    return cases.filter(for_auditors | for_owners).values_list("pk", flat=True)
