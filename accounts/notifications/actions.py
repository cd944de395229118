from collections.abc import Iterable
from typing import LiteralString

from accounts.models import Notification, User


def notify(people: Iterable[User], *, key: str, headline: LiteralString, path: str) -> None:
    """Tells each person once per key. The headline is a fixed sentence: all else is behind the path's access check."""
    notifications = [Notification(user=user, key=key, headline=headline, path=path) for user in people]
    Notification.objects.bulk_create(notifications, ignore_conflicts=True)
