"""Telling reviewers how the cases that they raised ended.

A canary's answer is known at once and a real case's is not, so one at a time they could be told apart by the wait.
Instead, all that was raised in one environment on one day is answered together: once the seniors' time has passed
and every case that anyone judged there that day is settled. The answer is only whether the scope was broken, since
the reasons, the date, the decider and the outcome "record incomplete" would each mark some cases as real.
"""

from datetime import date

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.notifications.actions import notify
from reviews.access import endings_for
from reviews.models import Assignment, Canary, Case, Escalation, Label, Outcome, UnsureReason, Verdict
from reviews.models.cases import Deadlines, Ending

# Neither of these asks anyone to decide anything.
NOT_RAISED = (UnsureReason.OUTSIDE_EXPERTISE, UnsureReason.RECORD_INCOMPLETE)


def raises_case(verdict: Verdict) -> bool:
    return verdict.label in (Label.VIOLATES, Label.UNSURE) and verdict.unsure_reason not in NOT_RAISED


def owe_ending(verdict: Verdict) -> None:
    day = timezone.localdate(verdict.created_at)
    ending = Ending(assignment_id=verdict.assignment_id, day=day, said=verdict.label)
    Ending.objects.bulk_create(
        [ending], update_conflicts=True, unique_fields=["assignment", "day"], update_fields=["said"]
    )


def tell_due_endings() -> None:
    first_day_to_wait = timezone.localdate(timezone.now() - Deadlines.load().of(Escalation.Level.SENIOR))
    owed = Ending.objects.filter(violates=None, day__lt=first_day_to_wait)
    for environment_id, day in owed.values_list("assignment__case__environment", "day").distinct():
        _tell(environment_id, day)


@transaction.atomic
def _tell(environment_id: int, day: date) -> None:
    batch = Ending.objects.filter(violates=None, day=day, assignment__case__environment=environment_id)
    judged = Exists(Assignment.objects.filter(case=OuterRef("pk"), state=Assignment.State.DONE, finished_at__date=day))
    raised = Q(pk__in=batch.values("assignment__case"))
    if Case.objects.filter(judged | raised, ~Q(state=Case.State.SETTLED), environment=environment_id).exists():
        return
    if Canary.objects.filter(assignments__endings__in=batch, held_at__isnull=False, retired_at=None).exists():
        return  # Its known answer is in doubt, so the day waits as it would for an undecided case.
    outcomes = dict(batch.values_list("pk", "assignment__case__decision__outcome"))
    if None in outcomes.values():
        return  # Reopened this very moment.
    people = list(User.objects.filter(pk__in=batch.values("assignment__auditor")))
    broken = [pk for pk, outcome in outcomes.items() if outcome == Outcome.VIOLATES]
    batch.filter(pk__in=broken).update(violates=True)
    batch.filter(pk__in=outcomes).update(violates=False)
    notify(
        [person for person in people if endings_for(person).filter(pk__in=outcomes).exists()],
        key=f"endings:{environment_id}:{day}",
        headline="You can now see how cases that you raised ended.",
        path=reverse("endings"),
    )
