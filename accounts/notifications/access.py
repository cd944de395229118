from django.db.models import QuerySet

from accounts.models import Notification, User
from accounts.prepared import prepared


def notifications_for(user: User) -> QuerySet[Notification]:
    return Notification.objects.filter(user=user)


def unread_by(user: User) -> QuerySet[Notification]:
    return notifications_for(user).filter(read_at=None)


def unread_count(user: User) -> int:
    """Repeats of one sentence and link count once, as they are listed."""
    return len(_unread_kinds(user))


@prepared
def _unread_kinds(user: User) -> QuerySet[Notification, tuple[str, str]]:
    return unread_by(user).values_list("headline", "path").distinct()


def awaiting_mail() -> QuerySet[Notification]:
    """What was read in the site first needs no e-mail."""
    unsent = Notification.objects.filter(read_at=None, mailed_at=None, user__is_active=True, user__is_simulated=False)
    return unsent.exclude(user__mailbox__wants_email=False)
