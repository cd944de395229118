"""One way to write each kind of figure."""

import math

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.models import Label, Outcome

register = template.Library()

TONES = {"good": "success", "falls_short": "warning", "violates": "danger"}
NAMES = dict(Label.choices) | dict(Outcome.choices)


@register.filter
def percent(share: float | None) -> str:
    """Never rounds something to 0% or 100% that is not."""
    if share is None:
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-9:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%") if 0 < share < 0.0995 or 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


@register.filter
def interval(estimate: object) -> str:
    return f"{percent(getattr(estimate, 'low', None))} to {percent(getattr(estimate, 'high', None))}"


@register.filter
def figure(value: float | None) -> str:
    """A reward, on whatever scale: up to three decimals, more where it is tiny."""
    if value is None or not math.isfinite(value):
        return "none"
    return f"{value:.3g}" if abs(value) < 0.1 else f"{value:,.3f}".rstrip("0").rstrip(".")


@register.filter
def steps(window: tuple[int, int] | None) -> str:
    if not window:
        return "No step"
    return f"{window[0]:,}" if window[0] == window[1] else f"{window[0]:,}–{window[1]:,}"


@register.filter
def verdict_badge(label: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', TONES.get(label, ""), NAMES[label])


@register.filter
def track(share: float) -> str:
    """A position along a drawn bar."""
    return f"{share * 100:.1f}%"


@register.filter
def ending(name: str, length: int) -> str:
    """Ids and groups often start with the same long path, so it is their end that tells them apart."""
    return name if len(name) <= length else f"…{name[1 - length :]}"
