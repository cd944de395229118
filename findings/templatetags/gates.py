from typing import Any

from django import template
from django.template.context import Context

from findings.gates.access import halted_for
from rollouts.models import RunPart

register = template.Library()


@register.simple_tag(takes_context=True)
def halts_of(context: Context, part: RunPart) -> list[Any]:
    """Where the part's run is held or stopped, among the environments that the viewer may see."""
    halted = halted_for(context["request"].user).filter(part__run=part.run_id)
    return list(halted.select_related("part__environment").order_by("-stopped", "pk"))
