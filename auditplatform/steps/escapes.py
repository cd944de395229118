from collections.abc import Iterator

from django.template.defaultfilters import truncatechars
from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from reviews.access import escapes_for

ESCAPES_LISTED = 5  # The banner counts them all, and leads to the rest.


def steps(user: User) -> Iterator[Step]:
    if not user.is_researcher:
        return
    waiting = escapes_for(user).filter(acknowledgement=None).select_related("rollout__part__environment")
    for report in waiting[:ESCAPES_LISTED]:
        title = f"An attempt to escape the sandbox of {report.rollout.part.environment}"
        url = reverse("escape", args=[report.public_id])
        yield Step(title, f"A reviewer wrote: “{truncatechars(report.note, 240)}”", "Read the transcript", url, True)
