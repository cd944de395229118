from collections.abc import Iterator

from django.urls import reverse

from accounts.access import people_for
from accounts.models import User
from auditplatform.steps.step import Step, count
from reviews.models import Pause


def steps(user: User) -> Iterator[Step]:
    people = people_for(user).filter(is_active=True)
    if paused := Pause.objects.filter(auditor__in=people, lifted_at=None).count():
        detail = "Their answers on canaries tripped the pause rule. A pause is a prompt to look, not proof."
        yield Step(f"{count(paused, 'auditor')} paused", detail, "See the calibration", reverse("calibration"))
