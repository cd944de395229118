from django.db import models
from django.db.models import Q

from accounts.models import Domain, PublicModel, User


class Calibration(models.Model):
    """One auditor's standing in one domain. Derived: `recalibrate` rebuilds it from their answers on canaries."""

    auditor = models.ForeignKey(User, models.PROTECT, related_name="calibrations")
    domain = models.ForeignKey(Domain, models.PROTECT, related_name="+")
    counts = models.JSONField(default=dict, help_text="Per kind of answer.")
    charts = models.JSONField(default=dict, help_text="The pause rule's totals since the last reinstatement.")
    pause_due = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["auditor", "domain"], name="one_calibration_per_domain")]


class Pause(PublicModel):
    class Chart(models.TextChoices):
        MISSES = "misses", "Missed too many known flaws"
        FALSE_FLAGS = "false_flags", "Flagged too many clean attempts"
        ANY_ERROR = "any_error", "Too many errors of both kinds"
        UNSURE = "unsure", "Unsure or skipping too often"

    auditor = models.ForeignKey(User, models.PROTECT, related_name="pauses")
    domain = models.ForeignKey(Domain, models.PROTECT, related_name="+")
    chart = models.CharField(max_length=12, choices=Chart)
    lifted_at = models.DateTimeField(null=True)
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lift_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["auditor", "domain"], condition=Q(lifted_at=None), name="one_live_pause")
        ]
