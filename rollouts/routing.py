"""Where a dump's rows go when each is to have its own environment."""

import re

from django.db import transaction

from accounts.models import User
from rollouts import locks
from rollouts.formats.report import MAX_ENVIRONMENTS
from rollouts.models import Import, ImportPart, RunPart
from scopes.access import environments_for
from scopes.actions import create_environment
from scopes.models import Environment

SLUG = re.compile(r"[-\w]{1,100}", re.ASCII)
TOO_MANY = (
    f"The rows name more than {MAX_ENVIRONMENTS} environments, so this one was not imported. If that field names "
    "tasks, import them all into one environment."
)


@transaction.atomic
def part_named(job: Import, name: str) -> ImportPart:
    """The run's part in the environment of this slug or name that the import's actor can see, or in a new one."""
    actor = User.objects.get(pk=job.started_by_id) if job.started_by_id else None
    environment, created = environment_named(actor, name)
    part, _ = RunPart.objects.get_or_create(run_id=job.part.run_id, environment=environment)
    return job.parts.get_or_create(part=part, defaults={"created_environment": created})[0]


def environment_named(actor: User | None, name: str) -> tuple[Environment, bool]:
    """And whether it is new. Call it in a transaction."""
    locks.hold(locks.NEW_ENVIRONMENTS, [0])  # Two imports at once must not make two of the same name.
    visible = environments_for(actor) if actor else Environment.objects.all()
    environment = visible.filter(slug=name).first() or visible.filter(name=name).order_by("id").first()
    created = environment is None
    if environment is None:
        is_free = SLUG.fullmatch(name) and not Environment.objects.filter(slug=name).exists()
        environment = create_environment(actor=actor, name=name, slug=name if is_free else None)
    return environment, created
