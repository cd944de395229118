from django import template

register = template.Library()

TONES = {
    "danger": ("open", "broke", "still_wrong"),
    "warning": ("fixing", "missing", "unsettled"),
    "info": ("fixed",),
    "success": ("verified",),
}


@register.filter
def tone(value: str) -> str:
    """The badge's colour for a finding's state or a rollout's result."""
    return next((name for name, values in TONES.items() if value in values), "")
