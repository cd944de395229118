"""Keeping each auditor's standing in step with their answers on canaries."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from statistics import mode
from typing import Any

from django.db import transaction
from django.db.models import F, FilteredRelation, Q, QuerySet

from accounts.prepared import prepared, save
from reviews.methods.calibration import Answer, mark, run_charts
from reviews.models import Assignment, Calibration, Label, Pause, UnsureReason


@dataclass(frozen=True)
class Marked:
    at: datetime
    answer: Answer
    environment_id: int
    outside_expertise: bool


@dataclass(frozen=True)
class Lapse:
    chart: str
    since: datetime
    environment_id: int  # Where most of it happened.


def with_first_verdict(assignments: QuerySet[Assignment]) -> QuerySet[Any]:
    """Adds `label` and `unsure_reason`, which are null for a skip."""
    return assignments.alias(first=FilteredRelation("verdicts", condition=Q(verdicts__revision=0))).annotate(
        label=F("first__label"), unsure_reason=F("first__unsure_reason")
    )


def answer_of(label: str | None, *, flawed: bool) -> Answer:
    """Every reason for "I can't tell" counts alike. One that counted for nothing would dodge every canary."""
    return mark(flawed=flawed, said_violates=None if label in (None, Label.UNSURE) else label == Label.VIOLATES)


@transaction.atomic
def recalibrate(auditor_id: int, domain_id: int) -> Lapse | None:
    """Replays every answer, so that a retired canary leaves no trace. Returns the lapse if a chart has fired."""
    calibration = _locked.first(auditor_id, domain_id)
    if calibration is None:
        calibration, _ = Calibration.objects.select_for_update().get_or_create(
            auditor_id=auditor_id, domain_id=domain_id
        )
    answers = [
        Marked(at, answer_of(label, flawed=flawed), environment_id, why == UnsureReason.OUTSIDE_EXPERTISE)
        for at, flawed, environment_id, label, why in _canary_answers(auditor_id, domain_id)
    ]
    pauses = _pauses(auditor_id, domain_id)
    # Only the end of the rule's own pause, at an admin's word, wipes the slate.
    forgiven = [one.lifted_at for one in pauses if one.chart and one.ending != Pause.Ending.UNFOUNDED]
    reinstated_at = max(filter(None, forgiven), default=None)
    recent = [one for one in answers if reinstated_at is None or one.at > reinstated_at]

    calibration.counts = dict(Counter(one.answer for one in answers))
    calibration.charts, alarm = run_charts([one.answer for one in recent])
    calibration.pause_due = alarm is not None and all(one.lifted_at for one in pauses)
    save(calibration, "counts", "charts", "pause_due")
    return _lapse(alarm.chart, recent[alarm.climb_began :]) if alarm else None


@prepared
def _locked(auditor_id: int, domain_id: int) -> QuerySet[Calibration]:
    return Calibration.objects.filter(auditor=auditor_id, domain=domain_id).select_for_update()


@prepared
def _canary_answers(auditor_id: int, domain_id: int) -> QuerySet[Any, Any]:
    canaries = Assignment.objects.filter(
        auditor=auditor_id, domain=domain_id, canary__isnull=False, canary__retired_at=None, finished_at__isnull=False
    )
    rows = with_first_verdict(canaries).order_by("finished_at")
    return rows.values_list("finished_at", "canary__flawed", "case__environment", "label", "unsure_reason")


@prepared
def _pauses(auditor_id: int, domain_id: int) -> QuerySet[Pause]:
    return Pause.objects.filter(auditor=auditor_id, domain=domain_id)


def _lapse(chart: str, climb: list[Marked]) -> Lapse:
    not_right = [one for one in climb if one.answer not in (Answer.CAUGHT, Answer.PASSED)]
    no_errors = all(one.answer == Answer.UNSURE for one in not_right)
    if no_errors and 2 * sum(one.outside_expertise for one in not_right) > len(not_right):
        chart = Pause.Chart.EXPERTISE
    return Lapse(chart, climb[0].at, mode(one.environment_id for one in not_right))
