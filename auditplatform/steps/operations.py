from collections.abc import Iterator

from django.conf import settings
from django.urls import reverse

from accounts.models import User
from auditplatform.operations.health import examine
from auditplatform.steps.step import Step, count


def steps(user: User) -> Iterator[Step]:
    # A site that sends no jobs expects no workers.
    if user.is_admin and settings.SEND_JOBS and (problems := examine().problems):
        first, *others = problems
        title = first.title + (f", and {count(len(others), 'more problem')}" if others else "")
        yield Step(title, first.advice, "See the site's health", reverse("site-health"), urgent=True)
