"""Who hears of each turn that a pause takes."""

from typing import LiteralString

from django.urls import reverse

from accounts.access import admins
from accounts.models import User
from accounts.notifications.actions import notify
from reviews.models import Pause
from scopes.access import live_grants
from scopes.models import SENIOR_ROLES


def tell_auditor(pause: Pause, event: str, headline: LiteralString) -> None:
    _tell([pause.auditor], pause, event, headline, "own-pause")


def tell_admins(pause: Pause, event: str, headline: LiteralString) -> None:
    told = admins().exclude(pk=pause.paused_by_id) if event == "began" and pause.paused_by_id else admins()
    _tell(list(told), pause, event, headline, "pause")


def tell_seniors(pause: Pause, event: str, headline: LiteralString) -> None:
    """With no senior there, the researchers who are cleared for it."""
    if pause.environment is None:
        return
    others = User.objects.filter(is_active=True).exclude(pk=pause.auditor_id)
    grants = live_grants().filter(environment=pause.environment, role__in=SENIOR_ROLES)
    researchers = others.filter(is_researcher=True, tier__rank__gte=pause.environment.tier.rank)
    _tell(list(others.filter(pk__in=grants.values("user")) or researchers), pause, event, headline, "pause-look")


def _tell(people: list[User], pause: Pause, event: str, headline: LiteralString, page: str) -> None:
    notify(
        people, key=f"{page}:{pause.public_id}:{event}", headline=headline, path=reverse(page, args=[pause.public_id])
    )
