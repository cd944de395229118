"""What an audit or a wave of one would draw, how precise it would be, and what it would cost."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import User
from findings.audits.forms import PlanForm, SampleForm, WaveForm
from findings.methods.estimate import Estimate, widen
from findings.methods.precision import foreseen, likely_shares, margin, smallest_size
from findings.results import MEASURES, result_of, tally_of, window_of
from reviews.access import active_auditor_grants, working_grants
from reviews.actions import audits
from reviews.actions.priority import SAMPLED_PER_PRIORITY, SMALLEST_CAP
from reviews.actions.waves import Reach
from reviews.hours.forecast import forecast
from reviews.methods.consensus import EXPECTED_REVIEWS
from reviews.methods.sampling import overlaps
from reviews.models import Audit, Canary, Case, Mode, Stratum
from rollouts.models import RunPart
from rollouts.monitoring.scanning import behind
from rollouts.quality import warnings_for
from scopes.models import SENIOR_ROLES


def audit_plan(user: User, part: RunPart, form: PlanForm) -> dict[str, Any]:
    given = form.cleaned_data
    frame = audits.frame_of(part, given["split"], form.stretch)
    share = 0.5 if given["expected"] is None else given["expected"] / 100

    def foresee(size: int) -> Estimate:
        design = frame.design(size)
        return foreseen(design.counts, design.takes, repeat(share))

    size = _size(form, foresee, audits.SMALLEST_SIZE, max(audits.SMALLEST_SIZE, len(frame.ids)))
    plan = frame.plan(size, [given["seed"], 1])
    environment = part.environment
    flagged = any(stratum.flag == Stratum.Flag.FLAGGED for stratum in plan.strata)
    return {
        **_work(user, part, plan.sampled_ids(), given["mode"]),
        **_precision(foresee(size)),
        "size": size,
        "expected": share,
        "strata": [
            {
                "window": stratum.window,
                "band": Stratum.Band(stratum.band).label,
                "flag": Stratum.Flag(stratum.flag).label,
                "population": len(stratum.members),
                "take": stratum.take,
            }
            for stratum in plan.strata
        ],
        "in_focus": sum(stratum.take for stratum in plan.strata if overlaps(stratum.window, form.stretch)),
        "monitored": any(stratum.flag != Stratum.Flag.UNMONITORED for stratum in plan.strata),
        "priority_cap": flagged and max(SMALLEST_CAP, len(plan.order) // SAMPLED_PER_PRIORITY),
        "population": len(frame.ids),
        "unscanned": behind().filter(pk=part.pk).exists(),
        "warnings": warnings_for(part),
        "scope": environment.current_scope(),
        "auditors": active_auditor_grants().filter(environment=environment).values("user").distinct().count(),
        "has_senior": working_grants().filter(environment=environment, role__in=SENIOR_ROLES).exists(),
        "canaries": Canary.objects.filter(case__environment=environment, retired_at=None).count(),
    }


def wave_plan(user: User, audit: Audit, form: WaveForm) -> dict[str, Any]:
    if audit.stopped_at:
        raise ValidationError("This audit was stopped. Start a new one to sample more.")
    stretch, result = form.stretch, result_of(audit)
    reach, arrivals = Reach.of(audit, stretch), audits.later_arrivals(audit)
    context: dict[str, Any] = {
        "reach": reach,
        "before": len(result.rows),
        "arrivals": (arrivals.filter(step__range=stretch) if stretch else arrivals).count(),
        "wider": stretch and reach.steps and (reach.steps[0] < stretch[0] or reach.steps[1] > stretch[1]),
        "size": form.cleaned_data["size"] or 1,
    }
    if not reach.left:
        return context
    violating = MEASURES["violating"]
    shares = likely_shares(
        [tally_of(violating, one, result.by_stratum[one], result.environment) for one in reach.strata]
    )

    def foresee(size: int) -> Estimate:
        return foreseen(reach.counts, reach.taken + reach.share_out(size), shares)

    size = _size(form, foresee, 0, reach.left)
    strata = [
        {
            "window": window_of(stratum),
            "band": stratum.get_band_display(),
            "flag": stratum.get_flag_display(),
            "population": stratum.population,
            "taken": int(taken),
            "take": int(take),
        }
        for stratum, taken, take in zip(reach.strata, reach.taken, reach.share_out(size), strict=True)
    ]
    return context | {
        **_work(user, audit.part, reach.rollout_ids(size), audit.mode),
        **_precision(foresee(size)),
        "size": size,
        "points_without": 100 * margin(foresee(0)),
        "strata": strata,
        "monitored": any(stratum.flag != Stratum.Flag.UNMONITORED for stratum in reach.strata),
    }


def _size(form: SampleForm, foresee: Callable[[int], Estimate], least: int, most: int) -> int:
    if not form.cleaned_data["precision"]:
        return int(form.cleaned_data["size"])
    size = smallest_size(foresee, form.cleaned_data["precision"] / 100, least, min(most, audits.LARGEST_SIZE))
    if size is None:
        raise ValidationError({"precision": f"That takes more than {audits.LARGEST_SIZE:,} rollouts. Ask for less."})
    return size


def _precision(estimate: Estimate) -> dict[str, Any]:
    return {"points": 100 * margin(estimate), "widened": widen(estimate)}


def _work(user: User, part: RunPart, sampled: Sequence[int], mode: int) -> dict[str, Any]:
    settled = set(Case.objects.filter(rollout__in=sampled, state=Case.State.SETTLED).values_list("rollout", flat=True))
    to_review = [pk for pk in sampled if pk not in settled]
    return {
        "sampled": len(sampled),
        "settled": len(settled),
        "forecast": to_review
        and forecast(researcher=user, environment=part.environment, rollout_ids=to_review, mode=mode),
        "reviews": round(len(to_review) * (EXPECTED_REVIEWS if mode == Mode.PANEL else 1)),
        "panel": mode == Mode.PANEL,
        "own": mode == Mode.OWN,
    }
