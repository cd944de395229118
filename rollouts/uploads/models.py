from django.db import models
from django.utils import timezone

from accounts.models import PublicModel, Tier, User
from scopes.models import Environment


class Upload(PublicModel):
    """Files that have arrived. No environment or run is made until they are known to hold rollouts."""

    class State(models.TextChoices):
        WAITING = "waiting"  # For a worker to look at the files.
        PREVIEW = "preview"  # For the researcher to confirm the mapping.
        STARTED = "started"
        FAILED = "failed"

    uploaded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    tier = models.ForeignKey(Tier, models.PROTECT, related_name="+", help_text="Of the uploader, at the time.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    name = models.CharField(max_length=200)
    environment = models.ForeignKey(Environment, models.SET_NULL, null=True, related_name="+")
    environment_name = models.CharField(max_length=200, help_text="Used if no environment was chosen.")
    by_environment = models.BooleanField(default=False)
    run_name = models.CharField(max_length=200)
    bundle = models.FileField(upload_to="imports", blank=True, help_text="The import takes it over when it starts.")
    index = models.JSONField(default=list)
    attempts = models.PositiveSmallIntegerField(default=0)
    touched_at = models.DateTimeField(default=timezone.now)
    samples = models.BinaryField(default=b"", help_text="The first rows of its tables, as compressed JSON.")
    shown = models.PositiveSmallIntegerField(default=0, help_text="Which sample the researcher is looking at.")
    mapping = models.JSONField(null=True, help_text="As far as the researcher has got with it.")
    problems = models.JSONField(default=list)
    job = models.OneToOneField("rollouts.Import", models.SET_NULL, null=True, related_name="origin")


class SavedMapping(PublicModel):
    """Its name and its fields' names can give a project away, so it has a tier."""

    name = models.CharField(max_length=100)
    tier = models.ForeignKey(Tier, models.PROTECT, related_name="+")
    mapping = models.JSONField()
    saved_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # Not across tiers, or a refusal would tell of a name above someone's clearance.
        constraints = [models.UniqueConstraint(fields=["name", "tier"], name="one_mapping_per_name_and_tier")]

    def __str__(self) -> str:
        return self.name
