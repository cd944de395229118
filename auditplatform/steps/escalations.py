from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from reviews.access import concerns_to_answer, inbox_of


def steps(user: User) -> Iterator[Step]:
    if cases := inbox_of(user).count():
        detail = "Each keeps its audit provisional until you decide it."
        yield Step(f"{count(cases, 'case')} to decide", detail, "Open the escalations", reverse("escalations"))
    if concerns := concerns_to_answer(user).filter(answered_at=None).count():
        yield Step(
            f"{count(concerns, 'concern')} to answer", "Someone is waiting to hear.", "Read", reverse("concerns")
        )
