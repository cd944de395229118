from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from reviews.hours.access import disputes_to_answer
from reviews.hours.rates import USUAL_DUTIES
from reviews.models.hours import Stint


def steps(user: User) -> Iterator[Step]:
    if not user.is_admin:
        return
    if disputes := disputes_to_answer(user).filter(answered_at=None).count():
        detail = "Someone says that their hours were counted wrongly."
        yield Step(f"{count(disputes, 'dispute')} about hours", detail, "Answer", reverse("costs"))
    if Stint.objects.filter(rate=None, duty__in=USUAL_DUTIES, seconds__gt=0).exists():
        detail = "Until a rate covers them, statements and the cost of audits are incomplete."
        yield Step("Some hours have no rate", detail, "Set a rate", reverse("rates"))
