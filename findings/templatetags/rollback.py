from typing import Any

from django import template

from accounts.models import User
from findings.rollback.actions import is_behind
from findings.rollback.advice import advice_for
from findings.rollback.spread import inheritances_for, transfers_among
from findings.rollback.whole_run import run_advice_for
from rollouts.access import run_parts_for
from rollouts.models import RunPart

register = template.Library()


@register.inclusion_tag("findings/rollback/spread.html")
def exploit_spread(part: RunPart, user: User) -> dict[str, Any]:
    parts = run_parts_for(user).filter(run=part.run_id)
    transfers = transfers_among(parts)
    return {
        "part": part,
        "user": user,
        "inherited": next(iter(inheritances_for(user, parts)), None),
        "here": next((one for one in transfers if one.part == part), None),
        "elsewhere": [one.part for one in transfers if part in one.sources],
    }


@register.inclusion_tag("findings/rollback/summary.html")
def rollback_summary(part: RunPart, user: User) -> dict[str, Any]:
    advice = advice_for(part)
    whole = advice and run_advice_for(user, part.run)
    return {"part": part, "advice": advice, "whole": whole, "is_behind": is_behind(part, advice)}
