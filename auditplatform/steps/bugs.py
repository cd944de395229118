from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from lifecycle.bugs.access import waiting_for


def steps(user: User) -> Iterator[Step]:
    if waiting := waiting_for(user).count():
        title = f"{count(waiting, 'reported bug')} to judge"
        detail = "A model says that it was scored too highly. Training waits for your answer only until a deadline."
        yield Step(title, detail, "Judge", reverse("bug-queue"))
