from django import template
from django.urls import reverse

from accounts.models import User
from accounts.tabs import Tab, rows_of

register = template.Library()

# Labels by URL name.
GROUPS = {
    "People": {"people": "People", "applications": "Applications", "invitations": "Invitations"},
    "Calibration and exam": {"calibration": "Calibration", "exam-tries": "Exam"},
    "Hours and cost": {"costs": "Hours and cost"},
    "Audit trail": {"audit-trail": "Audit trail"},
    "Health": {"site-health": "Health"},
    "Settings": {
        "site-settings": "Settings",
        "deadlines": "Deadlines",
        "mail-settings": "E-mail",
        "webhooks": "Webhooks",
        "assistant-settings": "Assistant",
    },
}
# What someone who is no admin sees, such as a vendor manager. Each page still checks for itself.
SHARED = ("people", "invitations", "calibration", "costs")


@register.simple_tag
def admin_tab_rows(user: User, current: str) -> dict[str, list[Tab]]:
    groups: dict[str, list[Tab]] = {}
    for group, members in GROUPS.items():
        for url_name, label in members.items():
            if user.is_admin or url_name in SHARED:
                groups.setdefault(group, []).append(Tab(label, reverse(url_name), url_name == current))
    return rows_of(groups)
