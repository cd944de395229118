from collections.abc import Iterator

from accounts.models import User
from auditplatform.steps.step import Step


def steps(user: User) -> Iterator[Step]:
    yield from ()
