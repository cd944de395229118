from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from lifecycle.redteam.access import WAITING, decidable_probes


def steps(user: User) -> Iterator[Step]:
    waiting = decidable_probes(user).filter(WAITING).order_by("-hole", "pk")
    if ids := list(waiting.values_list("public_id", flat=True)):
        detail = "A probe or a hole counts only once a second person has confirmed it."
        yield Step(f"{count(len(ids), 'red team report')} to check", detail, "Check", reverse("probe", args=[ids[0]]))
