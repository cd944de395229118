from typing import Any

from django import template
from django.template.context import Context
from django.urls import NoReverseMatch, reverse

from scopes.access import DESIGN_READERS, live_grants
from scopes.models import SENIOR_ROLES, ClauseKind, Environment, Role, ScopeVersion

register = template.Library()

# Key, label, URL name, and who sees the tab beside researchers. Each page still checks for itself.
TABS: list[tuple[str, str, str, tuple[Role, ...]]] = [
    ("overview", "Overview", "environment", (Role.LEAD,)),
    ("scope", "Learning scope", "scope", tuple(Role)),
    ("changes", "Changes", "scope-changes", (Role.SENIOR, Role.LEAD, Role.RED_TEAMER, Role.DESIGNER)),
    ("lifecycle", "Lifecycle", "lifecycle", DESIGN_READERS),
    ("redteam", "Red team", "red-team", DESIGN_READERS),
    ("findings", "Findings", "findings", (Role.LEAD, Role.DESIGNER)),
    ("bugs", "Bug reports", "bug-reports", (Role.LEAD, Role.DESIGNER)),
    ("design", "Design", "environment-design", DESIGN_READERS),
    ("reward", "Reward", "environment-reward", ()),
    ("monitors", "Monitors", "monitors", (Role.LEAD,)),
    ("gates", "Gates", "gate-policy", (Role.LEAD,)),
    ("reading", "Reading", "reading-guide", ()),
    ("grants", "People", "grants", ()),
    ("canaries", "Canaries", "canaries", SENIOR_ROLES),
    ("rulings", "Rulings", "rulings", SENIOR_ROLES),
    ("settings", "Settings", "environment-settings", ()),
]


@register.inclusion_tag("scopes/header.html", takes_context=True)
def environment_header(context: Context, environment: Environment, current: str = "") -> dict[str, Any]:
    """Crumbs, name, badges, and the tabs that the viewer's roles open. `current` is a key of `TABS`."""
    user = context["request"].user
    held = set(live_grants().filter(user=user, environment=environment).values_list("role", flat=True))
    tabs = []
    for key, label, url_name, roles in TABS:
        if user.is_researcher or held.intersection(roles):
            try:
                url = reverse(url_name, args=[environment.public_id])
            except NoReverseMatch:
                continue  # Higher apps bring some of the pages.
            tabs.append({"label": label, "url": url, "current": key == current})
    listed = user.is_researcher or bool(held.intersection(DESIGN_READERS))
    return {"environment": environment, "tabs": tabs, "listed": listed}


@register.filter
def clause_groups(scope: ScopeVersion) -> list[dict[str, Any]]:
    clauses = list(scope.clauses.all())
    groups = [(kind, [clause for clause in clauses if clause.kind == kind]) for kind in ClauseKind]
    return [{"kind": kind, "clauses": members} for kind, members in groups if members]
