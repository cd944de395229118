"""E-mailing notifications, one message a person. A crash may repeat a message, and never loses one."""

import logging
from datetime import timedelta

from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import Notification
from accounts.models.notifications import Mailbox
from accounts.notifications import mail
from accounts.notifications.access import awaiting_mail

logger = logging.getLogger(__name__)

BETWEEN_MESSAGES = timedelta(minutes=10)
# After this long, a worker that claimed a mailbox is taken to have died.
CLAIM = timedelta(minutes=5)
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=30), timedelta(hours=1)
MOST_LINKS = 10


def deliver_due() -> None:
    if not mail.mail_is_configured():
        return
    now = timezone.now()
    rested = Q(user__mailbox__sent_at=None) | Q(user__mailbox__sent_at__lte=now - BETWEEN_MESSAGES)
    due = awaiting_mail().filter(rested | Q(urgent=True)).exclude(user__mailbox__next_try_at__gt=now)
    for user_id in due.order_by("user_id").values_list("user", flat=True).distinct():
        mailbox, _ = Mailbox.objects.get_or_create(user_id=user_id)
        this = Mailbox.objects.filter(pk=user_id)
        if not this.filter(next_try_at__lte=timezone.now()).update(next_try_at=timezone.now() + CLAIM):
            continue
        try:
            _deliver(mailbox)
        except mail.NotSent as error:
            logger.warning("E-mail was not sent, and will be tried again. The admin's E-mail page says why.")
            wait = min(FIRST_RETRY * 2 ** min(mailbox.failures, 10), LONGEST_RETRY)
            this.update(failures=mailbox.failures + 1, error=error.messages[0], next_try_at=timezone.now() + wait)
            if isinstance(error, mail.ServerDown):
                return  # Each further try could hold the worker for a whole time-out.
        else:
            this.update(failures=0, error="", next_try_at=timezone.now())


def _deliver(mailbox: Mailbox) -> None:
    batch = list(awaiting_mail().filter(user=mailbox.user_id).order_by("-urgent", "pk"))
    if not batch:
        return  # Read, or sent by another worker, a moment ago.
    mail.send(mailbox.user.email, *_message(batch))
    Notification.objects.filter(pk__in=[one.pk for one in batch]).update(mailed_at=timezone.now())
    Mailbox.objects.filter(pk=mailbox.pk).update(sent_at=timezone.now())


def _message(batch: list[Notification]) -> tuple[str, str]:
    links = list(dict.fromkeys((one.headline, one.path) for one in batch))
    paragraphs = [f"{headline}\n{mail.absolute(path)}" for headline, path in links[:MOST_LINKS]]
    if len(links) > MOST_LINKS:
        paragraphs.append("More is waiting in the site.")
    paragraphs.append(
        f"See all your notifications, or switch these e-mails off:\n{mail.absolute(reverse('notifications'))}"
    )
    subject = links[0][0].rstrip(".") + (", and more" if len(links) > 1 else "")
    return f"[auditplatform] {subject}", "\n\n".join(paragraphs) + "\n"
