from django.db import models

from accounts.models import PublicModel, User, append_only
from scopes.models import Environment, EnvironmentVersion, ScopeVersion, Stage


class StageChange(PublicModel):
    """One line of an environment's history. The newest one's stage is the one stored on the environment."""

    class Kind(models.TextChoices):
        SIGNED = "signed", "Signed"
        SENT_BACK = "sent_back", "Sent back to design"
        NEW_VERSION = "new_version", "The design changed"
        AUDIT_BEGAN = "audit_began", "An audit began"
        FROZEN = "frozen", "Frozen"
        WITHDRAWN = "withdrawn", "A reason for the freeze fell away"
        LIFTED = "lifted", "Freeze lifted"
        RETIRED = "retired", "Retired"

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="stage_changes")
    kind = models.CharField(max_length=12, choices=Kind)
    left = models.CharField(max_length=12, choices=Stage, help_text="For a signature, the step that was signed.")
    stage = models.CharField(max_length=12, choices=Stage)
    version = models.ForeignKey(EnvironmentVersion, models.PROTECT, related_name="+")
    scope = models.ForeignKey(ScopeVersion, models.PROTECT, null=True, related_name="+")
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    note = models.TextField(blank=True, help_text="The signed statement, or the reason.")
    cause = models.CharField(max_length=100, blank=True, help_text="The key by which the platform lifts a freeze.")
    single_person_mode = models.BooleanField(default=False, help_text="Only that mode allowed this signature.")

    class Meta:
        ordering = ["id"]
        triggers = append_only()
