"""What happens in lower apps and moves the stage."""

from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from lifecycle.stages import actions
from reviews.models import Audit
from scopes.models import EnvironmentVersion
from scopes.signals import design_written


@receiver(design_written)
def on_new_version(version: EnvironmentVersion, **_: object) -> None:
    actions.start_over(version)


@receiver(post_save, sender=Audit)
def on_new_audit(instance: Audit, created: bool, **_: object) -> None:
    if created:  # After the commit, so that no fault here can undo an audit.
        transaction.on_commit(
            lambda: actions.enter_audit(instance.started_by, instance.part.environment_id), robust=True
        )
