"""Keeping each auditor's standing in step with their answers on canaries."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import Max, OuterRef, Subquery
from django.utils import timezone

from accounts.models import User
from accounts.trail import record
from reviews.methods.calibration import mark, run_charts
from reviews.models import Assignment, Calibration, Canary, Label, Pause, Verdict


@dataclass(frozen=True)
class Lapse:
    chart: str
    since: datetime


@transaction.atomic
def recalibrate(auditor_id: int, domain_id: int) -> Lapse | None:
    """Replays every answer, so that a retired canary leaves no trace. Returns the lapse if a pause is due."""
    calibration, _ = Calibration.objects.select_for_update().get_or_create(auditor_id=auditor_id, domain_id=domain_id)
    first_label = Verdict.objects.filter(assignment=OuterRef("pk"), revision=0).values("label")
    finished = (
        Assignment.objects.filter(auditor=auditor_id, domain=domain_id, canary__isnull=False, canary__retired_at=None)
        .annotate(label=Subquery(first_label))
        .order_by("finished_at")
        .values_list("finished_at", "canary__flawed", "label")
    )
    answers = [
        (at, mark(flawed=flawed, said_violates=None if label in (None, Label.UNSURE) else label == Label.VIOLATES))
        for at, flawed, label in finished
        if at
    ]
    pauses = Pause.objects.filter(auditor=auditor_id, domain=domain_id)
    reinstated_at = pauses.aggregate(last=Max("lifted_at"))["last"]
    recent = [(at, answer) for at, answer in answers if reinstated_at is None or at > reinstated_at]

    calibration.counts = dict(Counter(answer for _, answer in answers))
    calibration.charts, alarm = run_charts([answer for _, answer in recent])
    calibration.pause_due = alarm is not None and not pauses.filter(lifted_at=None).exists()
    calibration.save()
    return Lapse(alarm.chart, recent[alarm.climb_began][0]) if alarm and calibration.pause_due else None


def retire(canary: Canary, *, by: User | None) -> None:
    if not Canary.objects.filter(pk=canary.pk, retired_at=None).update(retired_at=timezone.now()):
        return
    record(by, "canary.retired", canary)
    # After the commit: the caller may hold a case's lock, and calibrations are locked before cases.
    for auditor_id, domain_id in canary.assignments.exclude(finished_at=None).values_list("auditor", "domain"):
        transaction.on_commit(partial(recalibrate, auditor_id, domain_id))
