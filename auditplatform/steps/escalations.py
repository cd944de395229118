from collections.abc import Iterator

from django.db.models import Count, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.models.notifications import Mailbox
from accounts.notifications.access import awaiting_mail
from accounts.notifications.mail import mail_is_configured
from auditplatform.steps.step import Step, count
from reviews.access import concerns_to_answer, inbox_of
from reviews.escalations.actions.deadlines import overdue_at_the_top


def steps(user: User) -> Iterator[Step]:
    late = Q(due_at__lte=timezone.now())
    if not user.is_researcher:
        late |= Q(climbed_at__isnull=False)
    cases = inbox_of(user).aggregate(all=Count("pk"), late=Count("pk", filter=late))
    if cases["all"]:
        detail = "Each keeps its audit provisional until you decide it."
        if cases["late"]:
            detail += f" {count(cases['late'], 'case')} {'is' if cases['late'] == 1 else 'are'} overdue."
        yield Step(f"{count(cases['all'], 'case')} to decide", detail, "Open the escalations", reverse("escalations"))
    if concerns := concerns_to_answer(user).filter(answered_at=None).count():
        yield Step(
            f"{count(concerns, 'concern')} to answer", "Someone is waiting to hear.", "Read", reverse("concerns")
        )
    if user.is_admin:
        yield from _admin_steps()


def _admin_steps() -> Iterator[Step]:
    if late := overdue_at_the_top().count():
        title = f"{count(late, 'case')} past the researchers' deadline"
        yield Step(
            title, "There is no higher level. Ask the researchers to look.", "See the deadlines", reverse("deadlines")
        )
    if not mail_is_configured():
        # Said only once it matters, so that it is not in the way of someone who works alone.
        if awaiting_mail().filter(user__is_admin=False).exists():
            detail = "People learn of waiting work only when they open the site."
            yield Step("E-mail is off", detail, "Set it up", reverse("mail-settings"))
    elif Mailbox.objects.filter(failures__gt=0, user__in=awaiting_mail().values("user")).exists():
        yield Step("E-mail is not getting through", "It is kept and tried again.", "See why", reverse("mail-settings"))
