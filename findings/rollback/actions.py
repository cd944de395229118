"""Starting a search for the last clean checkpoint, and keeping the right rollouts in line for it."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Min, Q
from django.urls import reverse
from django.utils import timezone

from accounts.access import require
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from findings.audits.access import followers_of
from findings.methods import rollback as method
from findings.rollback.advice import Advice, advice_for, advice_of
from findings.rollback.models import Search
from reviews.actions import draws
from reviews.actions.audits import random_seed, stop_audit, take_up_audit
from reviews.actions.cases import lock_cases
from reviews.models import Audit, Case, Mode, Stratum
from rollouts.models import RunPart, Split
from scopes.access import may

NO_STEPS = "This run has no training rollouts with a step, so there is no checkpoint to go back to."


def planned_windows(part: RunPart) -> list[method.Window]:
    summaries = part.step_summaries.filter(split=Split.TRAINING, rollouts__gt=0).values_list("step", "rollouts")
    by_step = [(step, rollouts) for step, rollouts in summaries if step is not None]
    return method.plan_windows(by_step, list(part.run.checkpoints.values_list("step", flat=True)))


def is_current(advice: Advice, planned: list[method.Window]) -> bool:
    """No rollout or checkpoint has come since that would change its windows."""
    return planned == [
        method.Window(*one.steps, one.reading.population, one.window.checkpoint_step) for one in advice.windows
    ]


def is_behind(part: RunPart, advice: Advice | None) -> bool:
    """Wherever advice is quoted, since "no rollback is called for" says nothing of what came later."""
    return advice is not None and not is_current(advice, planned_windows(part))


def may_search_again(advice: Advice, planned: list[method.Window]) -> bool:
    """Never on the same rollouts once there is advice: a test repeated until it passes proves nothing."""
    return advice.is_stopped or (advice.is_finished and not is_current(advice, planned))


@transaction.atomic
def start_search(*, actor: User, part: RunPart, mode: int = Mode.PANEL, seed: int | None = None) -> Search:
    require(may(actor, part.environment))
    part = RunPart.objects.select_for_update(no_key=True).get(pk=part.pk)
    planned = planned_windows(part)
    if not planned:
        raise ValidationError(NO_STEPS)
    if earlier := advice_for(part):
        if not may_search_again(earlier, planned):
            return earlier.search
        stop_audit(actor=actor, audit=earlier.search.audit)
        seed = earlier.search.audit.seed  # So a window that has not changed keeps its sample, and its verdicts.

    audit = draws.open_audit(actor, part, Audit.Purpose.ROLLBACK, mode, random_seed() if seed is None else seed)
    search = Search.objects.create(audit=audit)
    names: dict[int | None, str] = dict(part.run.checkpoints.values_list("step", "name"))
    for window in planned:
        stratum = draws.add_window(audit, window.first_step, window.last_step)
        search.windows.create(
            stratum=stratum,
            checkpoint_step=window.checkpoint,
            checkpoint_name=names.get(window.checkpoint, ""),
            rollout_ids=draws.members_of(stratum)[: method.READ_WHOLE_UP_TO].tolist(),
        )
    record(actor, "rollback_search.started", audit, windows=len(planned))
    if mode == Mode.OWN:
        take_up_audit(actor=actor, audit=audit)
    advance_search(search)
    return search


@transaction.atomic
def advance_search(search: Search) -> Advice:
    """Puts in line what the advice needs next, and takes out what it no longer does. Safe to call at any time."""
    audit = draws.lock_audit(search.audit)
    [advice] = advice_of(Search.objects.filter(pk=search.pk))
    if audit.stopped_at is None:
        _line_up(audit, advice)
    _announce(advice)
    Search.objects.filter(pk=search.pk).update(is_finished=advice.is_finished, advanced_at=timezone.now())
    return advice


def _line_up(audit: Audit, advice: Advice) -> None:
    lines = audit.items.values_list("stratum").annotate(
        taken=Count("pk"), first_unopened=Min("position", filter=Q(case__opened=False))
    )
    in_line = {stratum: (taken, first_unopened) for stratum, taken, first_unopened in lines}
    for index, result in enumerate(advice.windows):
        stratum, wanted = result.window.stratum, advice.progress.wanted.get(index, 0)
        taken, first_unopened = in_line.get(stratum.pk, (0, None))
        if taken < wanted:
            draws.take_more(stratum, wanted - taken)
        elif first_unopened is not None and taken > wanted:
            _withdraw(stratum, max(wanted, first_unopened))


def _withdraw(stratum: Stratum, first_position: int) -> None:
    """What someone has opened is finished. The order stays fixed, so the same rollouts come back if they are needed."""
    items = stratum.items.filter(position__gte=first_position)
    cases = list(lock_cases(Case.objects.filter(pk__in=items.values("case"))).values_list("pk", flat=True))
    items.delete()
    draws.line_up(Case.objects.filter(pk__in=cases, opened=False))
    record(None, "audit.shortened", stratum.audit, items=len(cases))


def _announce(advice: Advice) -> None:
    search, audit = advice.search, advice.search.audit
    outcome = f"{advice.standing} {advice.rollback_step}" if advice.is_finished else ""
    if outcome == search.outcome:
        return
    search.outcome, search.endings = outcome, search.endings + bool(outcome)
    search.save(update_fields=["outcome", "endings"])
    people, path = followers_of(audit), reverse("run-rollback", args=[audit.part.public_id])
    key = f"rollback:{search.pk}:{search.endings}"
    if outcome:
        record(None, "rollback_search.finished", audit, standing=str(advice.standing))
        notify(people, key=key, headline="Rollback advice is ready.", path=path)
    else:
        record(None, "rollback_search.reopened", audit)
        notify(people, key=f"{key}:reopened", headline="A reopened case has reopened rollback advice.", path=path)
