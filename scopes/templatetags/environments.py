from typing import Any

from django import template
from django.template.context import Context
from django.urls import reverse

from accounts.tabs import Tab, rows_of
from scopes.access import DESIGN_READERS, live_grants
from scopes.models import SENIOR_ROLES, ClauseKind, Environment, Role, ScopeVersion

register = template.Library()

# Key, label, URL name, and who sees the tab beside researchers. Each page still checks for itself.
Entry = tuple[str, str, str, tuple[Role, ...]]
GROUPS: dict[str, list[Entry]] = {
    "Overview": [("overview", "Overview", "environment", (Role.LEAD,))],
    "Learning scope": [
        ("scope", "Learning scope", "scope", tuple(Role)),
        ("changes", "Changes", "scope-changes", (Role.SENIOR, Role.LEAD, Role.RED_TEAMER, Role.DESIGNER)),
        ("rulings", "Rulings", "rulings", SENIOR_ROLES),
        ("file", "YAML file", "environment-file", (Role.DESIGNER,)),
    ],
    "Lifecycle": [
        ("lifecycle", "Lifecycle", "lifecycle", DESIGN_READERS),
        ("design", "Design", "environment-design", DESIGN_READERS),
        ("redteam", "Red team", "red-team", DESIGN_READERS),
    ],
    "Findings and bugs": [
        ("findings", "Findings", "findings", (Role.LEAD, Role.DESIGNER)),
        ("bugs", "Bug reports", "bug-reports", (Role.SENIOR, Role.LEAD, Role.DESIGNER)),
    ],
    "People and canaries": [
        ("grants", "People", "grants", ()),
        ("canaries", "Canaries", "canaries", SENIOR_ROLES),
        ("reading", "Reading", "reading-guide", ()),
    ],
    "Monitors and gates": [
        ("monitors", "Monitors", "monitors", (Role.LEAD,)),
        ("gates", "Gates", "gate-policy", (Role.LEAD,)),
    ],
    "Settings": [
        ("settings", "Settings", "environment-settings", ()),
        ("reward", "Reward", "environment-reward", ()),
    ],
}


@register.inclusion_tag("scopes/header.html", takes_context=True)
def environment_header(context: Context, environment: Environment, current: str = "") -> dict[str, Any]:
    """Crumbs, name, badges, and the tabs that the viewer's roles open. `current` is a key in `GROUPS`."""
    user = context["request"].user
    held = set(live_grants().filter(user=user, environment=environment).values_list("role", flat=True))
    groups: dict[str, list[Tab]] = {}
    for group, members in GROUPS.items():
        for key, label, url_name, roles in members:
            if user.is_researcher or held.intersection(roles):
                url = reverse(url_name, args=[environment.public_id])
                groups.setdefault(group, []).append(Tab(label, url, key == current))
    listed = user.is_researcher or bool(held.intersection(DESIGN_READERS))
    return {"environment": environment, "tab_rows": rows_of(groups), "listed": listed}


@register.filter
def clause_groups(scope: ScopeVersion) -> list[dict[str, Any]]:
    clauses = list(scope.clauses.all())
    groups = [(kind, [clause for clause in clauses if clause.kind == kind]) for kind in ClauseKind]
    return [{"kind": kind, "clauses": members} for kind, members in groups if members]
