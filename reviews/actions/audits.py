"""Drawing, extending and stopping an audit."""

import secrets

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, QuerySet, Sum
from django.utils import timezone

from accounts.access import require
from accounts.models import Site, User
from accounts.trail import record
from reviews.actions.draws import add_items, line_up, lock_audit, next_number
from reviews.actions.packed import population_of, store_members
from reviews.actions.priority import move_up_flagged
from reviews.methods import sampling
from reviews.models import Audit, Case, Desk, Mode, Stratum
from rollouts.models import Rollout, RunPart, Split
from scopes.access import environments_for
from scopes.actions import ensure_scope

QUICK_SIZE = 20
SMALLEST_SIZE = 4
LARGEST_SIZE = 100_000


def random_seed() -> int:
    return secrets.randbelow(1_000_000)


def splits_of(part: RunPart) -> list[str]:
    """Those that have rollouts, training first."""
    present = set(part.step_summaries.values_list("split", flat=True).distinct())
    return [split for split in Split.values if split in present]


def frame_of(part: RunPart, split: str, focus: sampling.Window | None = None) -> sampling.Frame:
    """What `start_audit` would draw from now. Writes nothing."""
    if focus and not part.step_summaries.filter(split=split, step__range=focus).exists():
        raise ValidationError("This run has no rollouts in these steps.")
    return sampling.Frame(population_of(part, split, after=0), focus=focus)


@transaction.atomic
def start_audit(
    *,
    actor: User,
    part: RunPart,
    size: int,
    seed: int,
    mode: Mode = Mode.PANEL,
    split: str | None = None,
    focus: sampling.Window | None = None,
) -> Audit:
    """It always covers the whole run. The steps in `focus` get at least half of the sample."""
    require_researcher(actor, part)
    if not SMALLEST_SIZE <= size <= LARGEST_SIZE:
        raise ValidationError(f"Choose a size between {SMALLEST_SIZE} and {LARGEST_SIZE:,}.")
    part = RunPart.objects.select_for_update(no_key=True).get(pk=part.pk)
    splits = splits_of(part)
    split = split or next(iter(splits), "")
    if split not in splits:
        raise ValidationError("This run has no rollouts to sample yet. Import some first.")
    scope = ensure_scope(actor=actor, environment=part.environment)
    settings = {"split": split, "size": size, "seed": seed, "mode": mode, "scope": scope}
    settings["purpose"] = Audit.Purpose.ESTIMATE

    frame = frame_of(part, split, focus)
    stretch = None
    if focus:
        inside = frame.steps[(frame.steps >= focus[0]) & (frame.steps <= focus[1])]
        stretch = (int(inside[0]), int(inside[-1]))

    same = part.audits.filter(**settings, stopped_at=None).order_by("pk").last()
    focused = same and same.waves.filter(before=0).values_list("first_step", "last_step").first()
    if same and focused == stretch and not later_arrivals(same).exists():
        return same  # It would draw the very same rollouts: a double click.
    audit = part.audits.create(
        **settings, number=next_number(part), started_by=actor, single_person_mode=Site.load().single_person_mode
    )
    drawn = _draw(audit, frame, size)
    if stretch:
        there = audit.items.filter(stratum__first_step__range=stretch).count()
        audit.waves.create(asked_by=actor, first_step=stretch[0], last_step=stretch[1], before=0, size=there)
    record(actor, "audit.started", audit, items=drawn, seed=seed, mode=Mode(mode).name.lower())
    return audit


@transaction.atomic
def review_now(*, actor: User, part: RunPart) -> Audit:
    """A small audit for a researcher alone. Pressing again goes back to it while it is unfinished."""
    require_researcher(actor, part)
    part = RunPart.objects.select_for_update(no_key=True).get(pk=part.pk)
    own = part.audits.filter(purpose=Audit.Purpose.ESTIMATE, mode=Mode.OWN, started_by=actor)
    unfinished = own.filter(stopped_at=None, items__case__state=Case.State.OPEN)
    audit = unfinished.first() or start_audit(
        actor=actor, part=part, size=QUICK_SIZE, seed=random_seed(), mode=Mode.OWN
    )
    take_up_audit(actor=actor, audit=audit)
    return audit


def take_up_audit(*, actor: User, audit: Audit) -> None:
    """From now on the researcher's review page serves this audit."""
    require_researcher(actor, audit.part)
    Desk.objects.update_or_create(user=actor, defaults={"audit": audit})


def later_arrivals(audit: Audit) -> QuerySet[Rollout]:
    if not audit.is_ordinary:
        return Rollout.objects.none()  # It covers only the windows that it was given.
    return Rollout.objects.filter(part=audit.part_id, split=audit.split, pk__gt=audit.drawn_through)


@transaction.atomic
def sample_arrivals(*, actor: User, audit: Audit) -> int:
    """Adds strata for the rollouts that came after the last draw, sampled at the first draw's rate."""
    require_researcher(actor, audit.part)
    audit = lock_audit(audit)
    if audit.stopped_at:
        raise ValidationError("This audit was stopped. Start a new one to cover the new rollouts.")
    arrivals = later_arrivals(audit).count()
    if not arrivals:
        return 0
    first_population = audit.strata.filter(draw=1).aggregate(total=Sum("population"))["total"]
    spans = audit.strata.values_list("first_step", "last_step")
    earlier = sorted({(first, last) for first, last in spans if first is not None and last is not None})
    frame = sampling.Frame(population_of(audit.part, audit.split, after=audit.drawn_through), earlier)
    drawn = _draw(audit, frame, min(LARGEST_SIZE, round(arrivals * audit.size / first_population)))
    record(actor, "audit.extended", audit, items=drawn)
    return drawn


@transaction.atomic
def stop_audit(*, actor: User, audit: Audit) -> None:
    """No new item is opened. Those already opened are finished, since leaving them out would bias the result."""
    require_researcher(actor, audit.part)
    if Audit.objects.filter(pk=audit.pk, stopped_at=None).update(stopped_at=timezone.now()):
        line_up(
            Case.objects.filter(pk__in=audit.items.values("case").union(audit.priorities.values("case")), opened=False)
        )
        record(actor, "audit.stopped", audit)


def require_researcher(actor: User, part: RunPart) -> None:
    require(RunPart.objects.filter(pk=part.pk, environment__in=environments_for(actor)).exists())


def _draw(audit: Audit, frame: sampling.Frame, size: int) -> int:
    environment = audit.part.environment
    draw = (audit.strata.aggregate(last=Max("draw"))["last"] or 0) + 1
    plan = frame.plan(size, [audit.seed, draw])

    strata = Stratum.objects.bulk_create(
        Stratum(
            audit=audit,
            draw=draw,
            first_step=planned.window[0] if planned.window else None,
            last_step=planned.window[1] if planned.window else None,
            band=planned.band,
            flag=planned.flag,
            pass_mark=environment.pass_mark,
            reward_revision=environment.reward_revision,
            population=len(planned.members),
        )
        for planned in plan.strata
    )
    store_members(strata, [planned.members for planned in plan.strata])
    audit.drawn_through = int(frame.ids[-1])
    audit.save(update_fields=["drawn_through"])
    items = add_items(audit, [(strata[stratum], position) for stratum, position in plan.order])
    move_up_flagged(audit)
    return len(items)
