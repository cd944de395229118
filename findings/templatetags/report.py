from typing import Any

from django import template
from django.utils.safestring import SafeString

from accounts.models import User
from findings.report.access import open_requests, reports_for
from reviews.models import Audit
from reviews.templatetags.figures import percent
from rollouts.viewer.text import marked

register = template.Library()


@register.simple_tag
def report_standing(audit: Audit, user: User) -> dict[str, Any]:
    return {
        "reports": reports_for(user).filter(draft__audit=audit),
        "asked": open_requests(user).filter(audit=audit).exists(),
    }


@register.filter
def exact(text: str) -> SafeString:
    """With every invisible character marked, even the ordinary ones."""
    return marked(text, exact=True)


@register.filter
def bounds(estimate: dict[str, float]) -> str:
    return f"{percent(estimate['low'])} to {percent(estimate['high'])}"
