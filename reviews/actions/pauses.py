"""Pausing an auditor. What follows, up to their return, is in `reviews.calibration.actions.pauses`."""

from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import require
from accounts.models import Domain, User
from accounts.trail import record
from reviews.actions.calibration import recalibrate
from reviews.actions.cases import lock_case, reconsider
from reviews.actions.offers import lock_desk
from reviews.calibration.notices import tell_admins, tell_auditor, tell_seniors
from reviews.methods.calibration import DOUBTFUL_ITEMS_BEFORE
from reviews.models import Assignment, Calibration, Pause


def apply_due_pauses() -> None:
    """Only the sweep calls this: a pause in answer to a verdict would give that canary away."""
    for calibration in Calibration.objects.filter(pause_due=True).select_related("auditor").order_by("pk"):
        _pause_by_rule(calibration.auditor, calibration.domain_id)


@transaction.atomic
def pause_auditor(*, actor: User, auditor: User, domain: Domain, reason: str) -> Pause:
    """Their earlier verdicts stand: only the rule has evidence of when they went wrong."""
    require(actor.is_admin)
    reason = reason.strip()
    if not reason:
        raise ValidationError("Say why you are pausing them. They will read it.")
    lock_desk(auditor)
    if live := auditor.pauses.filter(domain=domain, lifted_at=None).first():
        if (live.paused_by, live.reason) == (actor, reason):
            return live  # A double click.
        raise ValidationError(f"{auditor} is already paused in {domain}.")
    latest = auditor.assignments.filter(domain=domain, finished_at__isnull=False).order_by("finished_at")
    environment_id = latest.values_list("case__environment", flat=True).last()
    pause = auditor.pauses.create(domain=domain, environment_id=environment_id, paused_by=actor, reason=reason)
    _take_effect(pause, doubtful_since=None)
    return pause


@transaction.atomic
def _pause_by_rule(auditor: User, domain_id: int) -> None:
    lock_desk(auditor)
    lapse = recalibrate(auditor.pk, domain_id)
    if lapse is None or auditor.pauses.filter(domain=domain_id, lifted_at=None).exists():
        return
    pause = auditor.pauses.create(domain_id=domain_id, environment_id=lapse.environment_id, chart=lapse.chart)
    # Declining work is no error, so it casts no doubt on the verdicts that they did give.
    _take_effect(pause, doubtful_since=None if lapse.chart == Pause.Chart.EXPERTISE else lapse.since)


def _take_effect(pause: Pause, doubtful_since: datetime | None) -> None:
    Calibration.objects.filter(auditor=pause.auditor, domain=pause.domain_id).update(pause_due=False)
    theirs = Assignment.objects.filter(auditor=pause.auditor, domain=pause.domain_id, decisive=False)
    theirs.filter(state=Assignment.State.QUEUED).delete()
    leased = theirs.filter(state=Assignment.State.LEASED)
    case_ids = set(leased.filter(canary=None).values_list("case", flat=True))
    leased.update(state=Assignment.State.LAPSED)

    if doubtful_since:
        before = theirs.filter(finished_at__lt=doubtful_since).order_by("-finished_at")[:DOUBTFUL_ITEMS_BEFORE]
        since = min([doubtful_since, *filter(None, before.values_list("finished_at", flat=True))])
        theirs.filter(finished_at__gte=since, canary=None, voided_by=None).update(voided_by=pause)
    voided = set(pause.voided.values_list("case", flat=True))

    for case_id in sorted(case_ids | voided):
        case = lock_case(case_id)
        if case_id in voided or case.decision is None:
            reconsider(case)
    record(pause.paused_by, "auditor.paused", pause.auditor, chart=pause.chart, verdicts_voided=len(voided))
    tell_auditor(pause, "began", "Your reviewing is paused. See what happens next")
    tell_admins(pause, "began", "An auditor has been paused")
    tell_seniors(pause, "began", "An auditor has been paused. Please look at their answers")
