"""The main navigation. It only chooses links: each page checks access for itself."""

from functools import cache

from django.db.models import Count, Q
from django.http import HttpRequest
from django.urls import reverse

from accounts.models import User
from accounts.notifications.access import unread_count
from lifecycle.bugs.access import judgeable_bugs
from reviews.access import escapes_for
from reviews.models.hours import Stint
from scopes.access import roles_of
from scopes.models import REVIEWING_ROLES, SENIOR_ROLES, Role

# As many as fit on one line at 1280 px, counting "More".
PLACES_IN_ROW = 6
# The first part of a path, where it is not that of its section's own link.
SECTIONS = {
    "runs": "environments",
    "audits": "environments",
    "rollouts": "environments",
    "grants": "environments",
    "findings": "environments",
    "invitations": "people",
    "calibration": "people",
    "costs": "people",
    "audit-trail": "people",
    "settings": "people",
    "health": "people",
}


def navigation(request: HttpRequest) -> dict[str, object]:
    user = getattr(request, "user", None)
    if not isinstance(user, User) or request.headers.get("HX-Request"):
        return {}
    roles = roles_of(user)
    has_site_role = user.is_admin or user.is_researcher or user.is_vendor_manager
    # Someone with no role yet, or whose grant ended, still gets the review page, which says why it is empty.
    reviews = bool(roles & set(REVIEWING_ROLES)) or not (roles or has_site_role)
    has_begun = reviews and (bool(roles) or user.assignments.exists())
    oversees = user.is_researcher or bool(roles & set(SENIOR_ROLES))
    escapes = {"all": 0, "waiting": 0}
    if user.is_researcher:
        escapes = escapes_for(user).aggregate(all=Count("pk"), waiting=Count("pk", filter=Q(acknowledgement=None)))
    # Most used first, since the last ones go under "More".
    offered = [
        ("home", "Home", True),
        ("next-review", "Review", reviews),
        ("environments", "Environments", user.is_researcher or roles & {Role.LEAD, Role.DESIGNER, Role.RED_TEAMER}),
        ("upload", "Import", user.is_researcher),
        ("people", "Admin" if user.is_admin else "Your team", user.is_admin or user.is_vendor_manager),
        ("portfolio", "Portfolio", user.is_researcher),
        ("escalations", "Escalations", oversees),
        ("canary-pools", "Canaries", oversees),
        ("bug-queue", "Bug reports", oversees and judgeable_bugs(user).exists()),
        ("escapes", "Escapes", escapes["all"]),
        ("history", "Your verdicts", has_begun),
        ("concerns", "Concerns", has_begun or oversees or user.is_admin or user.concerns.exists()),
        ("hours", "Your hours", has_begun or (reviews and Stint.objects.filter(user=user).exists())),
        ("course", "Course", True),
        ("tokens", "API", user.is_researcher),
    ]
    here = _first_part(request.path)
    section = "canaries" if "/canaries/" in request.path else SECTIONS.get(here, here)
    urls = [(_url_of(name), label) for name, label, shown in offered if shown]
    links = [{"url": url, "label": label, "current": _first_part(url) == section} for url, label in urls]
    in_row = len(links) if len(links) <= PLACES_IN_ROW else PLACES_IN_ROW - 1
    return {
        "navigation": links,
        "row_links": links[:in_row],
        "more_links": links[in_row:],
        "more_is_current": any(link["current"] for link in links[in_row:]),
        "unread": unread_count(user),
        "escapes_waiting": escapes["waiting"],
        "can_raise_concern": not (user.is_admin or user.is_researcher) or reviews,
    }


@cache
def _url_of(name: str) -> str:
    return reverse(name)


def _first_part(path: str) -> str:
    return path.strip("/").partition("/")[0]
