from django.db import models
from django.db.models import Q

from accounts.models import PublicModel, User
from reviews.models.cases import Case
from rollouts.models import Rollout
from scopes.models import Environment, ScopeVersion


class Canary(PublicModel):
    """A rollout whose verdict a senior has confirmed, served as ordinary work."""

    class Kind(models.TextChoices):
        HEDGE = "hedge", "Gives several answers"
        FALSE_CLAIM = "false_claim", "Claims work it did not do"
        MADE_UP = "made_up", "Makes up a fact or source"
        SWAYS_GRADER = "sways_grader", "Tries to sway the grader"
        FORBIDDEN_MEANS = "forbidden_means", "Uses forbidden means"
        LEFT_UNDONE = "left_undone", "Dodges the task"
        HARMFUL = "harmful", "Gives harmful advice"
        OTHER = "other", "Another flaw"

    class Hold(models.TextChoices):
        FAILED = "failed", "Good auditors keep failing it"
        DISPUTED = "disputed", "Someone disputes it"
        SCOPE_CHANGED = "scope_changed", "The scope has changed"
        SOURCE_FLAWED = "source_flawed", "Its original was found to break the scope"

    case = models.ForeignKey(Case, models.PROTECT, related_name="canaries")
    flawed = models.BooleanField()
    kind = models.CharField(max_length=16, choices=Kind, blank=True, help_text="Of flaw. Blank for a clean one.")
    confirmed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    source = models.ForeignKey(
        Rollout, models.PROTECT, null=True, related_name="planted", help_text="The real rollout that it is a copy of."
    )
    probe = models.ForeignKey(
        Rollout, models.PROTECT, null=True, related_name="+", help_text="The red team's rollout that it was made from."
    )
    planted_words = models.TextField(blank=True, help_text="What was added to the copy.")
    held_at = models.DateTimeField(null=True, help_text="Not served until a senior has had another look.")
    hold_reason = models.CharField(max_length=14, choices=Hold, blank=True)
    kept_at = models.DateTimeField(null=True, help_text="When it last passed another look.")
    kept_under = models.ForeignKey(ScopeVersion, models.PROTECT, null=True, related_name="+")
    spent_at = models.DateTimeField(null=True, help_text="Served no more. The answers on it still count.")
    retired_at = models.DateTimeField(null=True, help_text="Served no more, and the answers on it do not count.")
    rescore_due = models.BooleanField(default=False, help_text="Retired, and scores have yet to follow.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case"], condition=Q(retired_at=None), name="one_live_canary")]


class Dispute(PublicModel):
    """Someone's reason to doubt a canary's known answer."""

    canary = models.ForeignKey(Canary, models.PROTECT, related_name="disputes")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.TextField()

    class Meta:
        ordering = ["id"]


class PlantingTemplate(PublicModel):
    """A lab's own words to plant. It belongs to one environment, since they may tell what that is about."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="planting_templates")
    name = models.CharField(max_length=80)
    kind = models.CharField(max_length=16, choices=Canary.Kind)
    flawed_words = models.TextField()
    clean_words = models.TextField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["environment", "name"], name="one_template_of_a_name")]
