"""From a pause to its end: refresher, appeal, a senior's advice and the admin's decision. Nothing here locks a case."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.models import Site, User
from accounts.trail import record
from reviews.actions.calibration import recalibrate
from reviews.calibration.access import own_pauses, pauses_to_decide, pauses_to_look_at, with_progress
from reviews.calibration.notices import tell_admins, tell_auditor, tell_seniors
from reviews.models import Assignment, Canary, Pause
from reviews.models.calibration import PauseNote

Kind = PauseNote.Kind
ALREADY_OVER = "This pause has ended since you opened the page. Nothing was changed."


@transaction.atomic
def record_refresher(*, actor: User, pause: Pause) -> None:
    """It lifts nothing by itself: an admin decides."""
    pause = _lock(own_pauses(actor), pause)
    if pause.refreshed_at or pause.lifted_at:
        return
    pause.refreshed_at = timezone.now()
    pause.save(update_fields=["refreshed_at"])
    record(actor, "auditor.refreshed", actor)
    tell_admins(pause, "refreshed", "A paused auditor has finished the refresher")


def appeal_is_open(pause: Pause) -> bool:
    return with_progress(Pause.objects.filter(pk=pause.pk, lifted_at=None)).filter(appealed=True).exists()


@transaction.atomic
def appeal(*, actor: User, pause: Pause, text: str) -> None:
    pause = _lock(own_pauses(actor), pause)
    if not text.strip():
        raise ValidationError("Say why you think the pause is a mistake.")
    if note := _add_note(pause, actor, Kind.APPEAL, text):
        record(actor, "auditor.appealed", actor)
        tell_admins(pause, f"note-{note.pk}", "An auditor has appealed against a pause")
        tell_seniors(pause, f"note-{note.pk}", "An auditor has appealed against a pause")


@transaction.atomic
def advise(*, actor: User, pause: Pause, advice: str) -> None:
    pause = _lock(pauses_to_look_at(actor), pause)
    if advice not in PauseNote.ADVICE:
        raise ValidationError("Choose what you advise.")
    if note := _add_note(pause, actor, advice):
        record(actor, "pause.advised", pause, advice=advice)
        tell_admins(pause, f"note-{note.pk}", "A senior has advised on a pause")


@transaction.atomic
def keep_pause(*, actor: User, pause: Pause, reason: str) -> None:
    """Answers an appeal. The auditor may appeal again."""
    pause = _lock_to_decide(actor, pause)
    if not reason.strip():
        raise ValidationError("Say why the pause stays, and what would end it.")
    if note := _add_note(pause, actor, Kind.KEPT, reason):
        record(actor, "auditor.kept_paused", pause.auditor)
        tell_auditor(pause, f"note-{note.pk}", "An admin has written to you about your pause")


@transaction.atomic
def lift_pause(*, actor: User, pause: Pause, reason: str, mistaken: bool = False) -> None:
    """The charts start again from zero. Voided votes stay void, unless the pause was a mistake."""
    pause = _lock_to_decide(actor, pause)
    if not reason.strip():
        raise ValidationError("Say why the auditor can go back to work.")
    ending = Pause.Ending.OVERTURNED if mistaken else Pause.Ending.REINSTATED
    if not pause.lifted_at:
        _end(pause, ending, actor, reason.strip())
    elif (pause.ending, pause.lift_reason) != (ending, reason.strip()):
        raise ValidationError(ALREADY_OVER)


def reconsider(*, actor: User | None, canary: Canary) -> None:
    """After a canary is retired. Hold no case's lock: calibrations are locked before cases."""
    answered = canary.assignments.exclude(finished_at=None).exclude(domain=None)
    for auditor_id, domain_id in answered.order_by("auditor").values_list("auditor", "domain"):
        recalibrate(auditor_id, domain_id)
    lift_unfounded_pauses(actor)


def lift_unfounded_pauses(actor: User | None = None) -> None:
    """Those of the rule's pauses that it would not have made without a canary that is now retired."""
    retired_since = Assignment.objects.filter(
        auditor=OuterRef("auditor"), domain=OuterRef("domain"), canary__retired_at__gte=OuterRef("created_at")
    )
    doubted = Pause.objects.filter(Exists(retired_since), lifted_at=None).exclude(chart="")
    for pk in doubted.order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            pause = doubted.select_for_update(no_key=True).filter(pk=pk).first()
            if pause and recalibrate(pause.auditor_id, pause.domain_id) is None:
                _end(pause, Pause.Ending.UNFOUNDED, actor)
                tell_admins(pause, "ended", "A pause was withdrawn, since it rested on a retired canary")


def _end(pause: Pause, ending: Pause.Ending, actor: User | None, reason: str = "") -> None:
    pause.lifted_at, pause.lifted_by, pause.lift_reason, pause.ending = timezone.now(), actor, reason, ending
    pause.save(update_fields=["lifted_at", "lifted_by", "lift_reason", "ending"])
    recalibrate(pause.auditor_id, pause.domain_id)
    # Weighed again like late verdicts: each votes if its case is open, and is heard if it was settled otherwise.
    restored = 0 if ending == Pause.Ending.REINSTATED else pause.voided.update(voided_by=None, unweighed=True)
    record(actor, "auditor.reinstated", pause.auditor, ending=ending, verdicts_restored=restored)
    tell_auditor(pause, "ended", "Your pause has ended, and you can review again")


def _add_note(pause: Pause, author: User, kind: str, text: str = "") -> PauseNote | None:
    """None for a double click."""
    last = pause.notes.last()
    if last and (last.author_id, last.kind, last.text) == (author.pk, kind, text.strip()):
        return None
    if pause.lifted_at:
        raise ValidationError(ALREADY_OVER)
    if kind == Kind.APPEAL and appeal_is_open(pause):
        raise ValidationError("Your earlier appeal is still waiting. You can appeal again once it is answered.")
    return pause.notes.create(author=author, kind=kind, text=text.strip())


def _lock(allowed: QuerySet[Pause], pause: Pause) -> Pause:
    return get_object_or_404(allowed.select_for_update(no_key=True, of=["self"]), pk=pause.pk)


def _lock_to_decide(actor: User, pause: Pause) -> Pause:
    pause = _lock(pauses_to_decide(actor), pause)
    if actor.pk == pause.auditor_id and not Site.load().single_person_mode:
        raise ValidationError("Another admin must decide on your own pause.")
    return pause
