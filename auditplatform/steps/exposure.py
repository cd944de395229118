from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from scopes.exposure.holdings import Exposure


def steps(user: User) -> Iterator[Step]:
    if user.is_researcher and (warned := [each for each in Exposure(user).too_wide if each.needs_attention]):
        others = f" There are {len(warned)} such warnings." if len(warned) > 1 else ""
        title = "An outsider knows many of your environments"
        yield Step(title, warned[0].warning() + others, "See who sees what", reverse("exposure"))
