from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from reviews.access import overseen_environments
from reviews.canaries.access import canaries_for
from reviews.canaries.health import lately_unchecked


def steps(user: User) -> Iterator[Step]:
    dry = overseen_environments(user).filter(pk__in=lately_unchecked().values("case__environment"))
    for environment in dry[:3]:
        detail = "An auditor has run out. Their work goes on, and is marked as unchecked until you add more."
        url = reverse("canaries", args=[environment.public_id])
        yield Step(f"{environment.name} needs more canaries", detail, "Add a canary", url)
    held = canaries_for(user).filter(held_at__isnull=False, retired_at=None).order_by("held_at")
    if ids := list(held.values_list("public_id", flat=True)):
        title = "1 canary needs another look" if len(ids) == 1 else f"{len(ids):,} canaries need another look"
        detail = "A held canary is served to nobody until you keep or retire it."
        yield Step(title, detail, "Look again", reverse("canary", args=[ids[0]]))
