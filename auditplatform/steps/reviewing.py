from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from reviews.idle import why_idle
from reviews.models import Assignment
from reviews.waiting import work_for
from scopes.access import roles_of
from scopes.models import REVIEWING_ROLES


def steps(user: User) -> Iterator[Step]:
    roles = roles_of(user)
    if user.assignments.filter(state=Assignment.State.LEASED).exists() or work_for(user).cases.exists():
        detail = "Read what an AI did, and judge it against what the task should teach. Take the time that it needs."
        yield Step("Attempts are waiting for your review", detail, "Start reviewing", reverse("next-review"))
    elif roles & set(REVIEWING_ROLES) or not (roles or user.site_roles):
        idle = why_idle(user)
        if not idle.is_getting_started:
            # The course's own step has the button that leads there.
            url = "" if idle.url == reverse("course") else idle.url
            yield Step(idle.headline, idle.explanation, idle.action, url)
