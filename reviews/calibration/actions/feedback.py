"""Delayed batches in which an auditor sees how some of their attempts were settled.

Neither what is shown nor what is left out may point at a live canary. A batch falls due by the clock and the number of
verdicts, whatever they were on. Each verdict then has at most an even chance of being shown, so most real work is left
out too. A spent canary is shown by the same rules, from the same rows, as a real case.
"""

import random
from datetime import datetime, timedelta
from operator import itemgetter

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from reviews.actions.cases import escalate, lock_case
from reviews.actions.offers import UNGUESSABLE, lock_desk
from reviews.calibration.access import feedback_for, feedback_items_for
from reviews.canaries import actions as canaries
from reviews.canaries.access import revealable_canaries
from reviews.models import Canary, Case, Decision, Escalation, Outcome, UnsureReason, Verdict
from reviews.models.calibration import Feedback, FeedbackItem

DELAY = timedelta(days=3)
GAP = timedelta(days=7)
FEWEST_VERDICTS = 10
MOST_SHOWN = 5
CHANCE = 0.5


def issue_due(rng: random.Random = UNGUESSABLE) -> None:
    now = timezone.now()
    due = _undrawn(now).values("assignment__auditor").annotate(n=Count("pk")).filter(n__gte=FEWEST_VERDICTS)
    for auditor in User.objects.filter(pk__in=due.order_by().values("assignment__auditor")).order_by("pk"):
        issue(auditor, now, rng)


@transaction.atomic
def issue(auditor: User, now: datetime, rng: random.Random) -> None:
    lock_desk(auditor)
    verdicts = _undrawn(now).filter(assignment__auditor=auditor)
    if verdicts.count() < FEWEST_VERDICTS:
        return
    # Not whole rows: a first batch may draw on thousands.
    agrees = Q(label=F("assignment__case__decision__outcome"))
    teachable = _teachable(verdicts).annotate(agrees=agrees).values_list("agrees", "pk", "assignment__case__decision")
    drawn = [row for row in teachable if rng.random() < CHANCE]
    rng.shuffle(drawn)
    drawn.sort(key=itemgetter(0))  # Differences teach more.
    shown = [FeedbackItem(verdict_id=pk, decision_id=decision) for _, pk, decision in drawn[:MOST_SHOWN]]
    feedback = Feedback.objects.create(auditor=auditor, until=now - DELAY, created_at=now)
    feedback.items.set(shown, bulk=False)
    if shown:
        record(None, "feedback.issued", feedback)
        notify(
            [auditor], key=f"feedback:{feedback.public_id}", headline="You have new feedback", path=reverse("feedback")
        )


def _undrawn(now: datetime) -> QuerySet[Verdict]:
    """Old enough, not drawn on yet, and by someone whose last batch was long enough ago."""
    batches = Feedback.objects.filter(auditor=OuterRef("assignment__auditor"))
    return Verdict.objects.filter(
        ~Exists(batches.filter(Q(created_at__gt=now - GAP) | Q(until__gte=OuterRef("assignment__finished_at")))),
        revision=0,
        assignment__decisive=False,
        assignment__auditor__is_active=True,
        assignment__finished_at__lte=now - DELAY,
    )


def _teachable(verdicts: QuerySet[Verdict]) -> QuerySet[Verdict]:
    """A difference is shown only where a senior decided, as on every canary. Auditors never read each other."""
    of_case = Canary.objects.filter(case=OuterRef("assignment__case"))
    still_secret = Canary.objects.exclude(pk__in=revealable_canaries())
    # Held for another look, or retired with the very answer that it would teach.
    in_doubt = Q(retired_at=None, held_at__isnull=False) | Q(
        retired_at__isnull=False, created_at__gte=F("case__decision__created_at")
    )
    return verdicts.filter(
        Q(label=F("assignment__case__decision__outcome")) | Q(assignment__case__decision__decided_by__isnull=False),
        ~Exists(still_secret.filter(case=OuterRef("assignment__case"))),
        ~Exists(still_secret.filter(source=OuterRef("assignment__case__rollout"))),
        ~Exists(of_case.filter(in_doubt)),
        ~Q(unsure_reason__in=[UnsureReason.OUTSIDE_EXPERTISE, UnsureReason.RECORD_INCOMPLETE]),
        ~Q(assignment__case__decision__outcome=Outcome.UNCHECKED),
        assignment__case__state=Case.State.SETTLED,
    )


def mark_read(*, actor: User) -> None:
    feedback_for(actor).filter(read_at=None).update(read_at=timezone.now())


@transaction.atomic
def dispute(*, actor: User, item: FeedbackItem, reason: str) -> None:
    """The sweep passes it on, since a canary and a real case would take this request a different time."""
    item = get_object_or_404(feedback_items_for(actor).select_for_update(no_key=True, of=["self"]), pk=item.pk)
    reason = reason.strip()
    if not reason:
        raise ValidationError("Say why you think the decision is wrong.")
    if item.dispute == reason:
        return  # A double click.
    if item.dispute or item.agrees:
        raise ValidationError("There is nothing more to dispute here. To add something, raise a concern.")
    item.dispute, item.dispute_waits, item.dispute_open = reason, True, True
    item.save(update_fields=["dispute", "dispute_waits", "dispute_open"])
    record(actor, "feedback.disputed", item.feedback)


def pass_on_disputes() -> None:
    waiting = FeedbackItem.objects.filter(dispute_waits=True)
    for item in waiting.select_related("verdict__assignment__auditor", "verdict__assignment__canary").order_by("pk"):
        assignment = item.verdict.assignment
        with transaction.atomic():
            # One whose author has lost access waits for its return.
            if not (feedback_items_for(assignment.auditor) & waiting).filter(pk=item.pk).update(dispute_waits=False):
                continue
            if assignment.canary and not assignment.canary.retired_at:
                canaries.dispute(actor=assignment.auditor, canary=assignment.canary, reason=item.dispute)
                continue
            case = lock_case(assignment.case_id)
            if case.decision and case.decision.outcome != item.verdict.label:
                by_researcher = case.decision.basis == Decision.Basis.RESEARCHER
                level = Escalation.Level.RESEARCHER if by_researcher else Escalation.Level.SENIOR
                escalate(case, Escalation.Reason.DISPUTED, by=assignment.auditor, level=level, note=item.dispute)


def close_disputes() -> None:
    # By itself first: there are seldom any, and with stale statistics PostgreSQL may join all else before looking.
    disputes = list(FeedbackItem.objects.filter(dispute_open=True, dispute_waits=False).values_list("pk", flat=True))
    held = Canary.objects.filter(pk=OuterRef("verdict__assignment__canary"), held_at__isnull=False, retired_at=None)
    answered = FeedbackItem.objects.filter(~Exists(held), pk__in=disputes, decision__case__state=Case.State.SETTLED)
    for item in answered.select_related("feedback__auditor"):
        with transaction.atomic():
            FeedbackItem.objects.filter(pk=item.pk).update(dispute_open=False)
            notify(
                [item.feedback.auditor],
                key=f"dispute:{item.public_id}",
                headline="A decision that you disputed has had another look",
                path=reverse("feedback-item", args=[item.public_id]),
            )


def ending_of(item: FeedbackItem) -> str:
    """How a dispute ended, in words. Blank while it is open."""
    if not item.dispute or item.dispute_open:
        return ""
    now = item.decision.case.decision
    if now and now.outcome != item.decision.outcome:
        return f"The decision was changed to “{now.get_outcome_display()}”."
    canary = item.verdict.assignment.canary
    if now is None or (canary and canary.retired_at and now == item.decision):
        return "The decision was set aside."
    return "A senior looked again, and the decision stands."
