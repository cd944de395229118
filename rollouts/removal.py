"""Taking a wrong import out again."""

from django.db import transaction

from accounts import trail
from accounts.access import require
from accounts.models import User
from rollouts.access import imports_for
from rollouts.models import Import
from rollouts.signals import removing_rollouts


@transaction.atomic
def remove_import(*, actor: User, job: Import) -> None:
    """Raises ValidationError, and changes nothing, if verdicts depend on its rollouts."""
    require(imports_for(actor).filter(pk=job.pk).exists())
    removing_rollouts.send(Import, rollouts=job.rollouts.all(), part=job.part)
    job.rollouts.all().delete()
    trail.record(actor, "import.removed", job)
    job.delete()
