"""Pausing an auditor, and taking them back."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.access import require
from accounts.models import Site, User
from accounts.trail import record
from reviews.actions.calibration import recalibrate
from reviews.actions.cases import lock_case, reconsider
from reviews.actions.dispatch import lock_desk
from reviews.methods.calibration import DOUBTFUL_ITEMS_BEFORE
from reviews.models import Assignment, Calibration, Pause


def apply_due_pauses() -> None:
    """Only the sweep calls this: a pause in answer to a verdict would give that canary away."""
    for calibration in Calibration.objects.filter(pause_due=True).select_related("auditor").order_by("pk"):
        _pause(calibration.auditor, calibration.domain_id)


@transaction.atomic
def _pause(auditor: User, domain_id: int) -> None:
    lock_desk(auditor)
    lapse = recalibrate(auditor.pk, domain_id)
    if lapse is None:
        return
    pause = Pause.objects.create(auditor=auditor, domain_id=domain_id, chart=lapse.chart)
    Calibration.objects.filter(auditor=auditor, domain=domain_id).update(pause_due=False)

    theirs = Assignment.objects.filter(auditor=auditor, domain=domain_id, decisive=False)
    theirs.filter(state=Assignment.State.QUEUED).delete()
    leased = theirs.filter(state=Assignment.State.LEASED)
    case_ids = set(leased.filter(canary=None).values_list("case", flat=True))
    leased.update(state=Assignment.State.LAPSED)

    before = theirs.filter(finished_at__lt=lapse.since).order_by("-finished_at").values_list("finished_at", flat=True)
    since = min([lapse.since, *filter(None, before[:DOUBTFUL_ITEMS_BEFORE])])
    theirs.filter(finished_at__gte=since, canary=None, voided_by=None).update(voided_by=pause)
    voided = list(pause.voided.values_list("case", flat=True))

    for case_id in sorted(case_ids.union(voided)):
        case = lock_case(case_id)
        if case_id in voided or case.decision is None:
            reconsider(case)
    record(None, "auditor.paused", auditor, chart=lapse.chart, verdicts_voided=len(voided))


@transaction.atomic
def lift_pause(*, actor: User, pause: Pause, reason: str) -> None:
    """The charts start again from zero. Voided votes stay void."""
    require(actor.is_admin)
    if actor.pk == pause.auditor_id and not Site.load().single_person_mode:
        raise ValidationError("Another admin must lift your own pause.")
    if not reason.strip():
        raise ValidationError("Say why the auditor can go back to work.")
    live = Pause.objects.filter(pk=pause.pk, lifted_at=None)
    if live.update(lifted_at=timezone.now(), lifted_by=actor, lift_reason=reason):
        recalibrate(pause.auditor_id, pause.domain_id)
        record(actor, "auditor.reinstated", pause.auditor)
