from django.db import models
from django.db.models import F, Q

from accounts.models import PublicModel


class Checkpoint(PublicModel):
    """Weights saved after a step. The rollouts of the steps that follow are the ones that they produced."""

    run = models.ForeignKey("rollouts.Run", models.CASCADE, related_name="checkpoints", db_index=False)
    step = models.BigIntegerField()
    name = models.CharField(max_length=200, blank=True, help_text="What the trainer calls it.")

    class Meta:
        ordering = ["step"]
        constraints = [models.UniqueConstraint(fields=["run", "step"], name="one_checkpoint_per_step")]


class Descent(models.Model):
    """Where a run came from."""

    class Kind(models.TextChoices):
        CONTINUED = "continued", "Continued from"
        DISTILLED = "distilled", "Distilled from"

    run = models.OneToOneField("rollouts.Run", models.CASCADE, related_name="descent")
    parent = models.ForeignKey("rollouts.Run", models.CASCADE, related_name="offshoots")
    kind = models.CharField(max_length=10, choices=Kind)
    step = models.BigIntegerField(help_text="The parent's step at which this run left it.")

    class Meta:
        constraints = [models.CheckConstraint(condition=~Q(run=F("parent")), name="not_its_own_parent")]
