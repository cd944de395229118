from django.db import models

from accounts.models import User
from rollouts.models import Rollout


class Draft(models.Model):
    """One person's unsent form about one rollout. Sending the form empties it; the row stays, to refuse late saves."""

    class Purpose(models.TextChoices):
        VERDICT = "verdict"
        CHANGE = "change"
        DECISION = "decision"
        CANARY = "canary"

    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    rollout = models.ForeignKey(Rollout, models.CASCADE, related_name="+")
    purpose = models.CharField(max_length=10, choices=Purpose)
    fields = models.TextField(blank=True, help_text="URL-encoded.")
    tab = models.CharField(max_length=40, blank=True, help_text="The browser tab that wrote it.")
    edit = models.PositiveIntegerField(default=0, help_text="Counted by that tab.")
    sendings = models.PositiveIntegerField(default=0, help_text="How often the form has been sent.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["author", "rollout", "purpose"], name="one_draft_per_form")]
