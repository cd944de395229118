from django.db import models

from accounts.models import PublicModel, User, append_only
from findings.register.models import Kind
from lifecycle.changes.models import Proposal
from scopes.models import Environment


class Tag(PublicModel):
    """A behaviour's name, shared between environments. It exists for a reader only where they can see it used."""

    name = models.CharField(max_length=60, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Tagging(PublicModel):
    """A tag on a clause. It names the clause by key, so it holds in every version of the scope that has the key."""

    tag = models.ForeignKey(Tag, models.PROTECT, related_name="taggings")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="taggings", db_index=False)
    key = models.CharField(max_length=12)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["environment", "key", "tag"], name="one_tagging_per_clause")]


class Concern(PublicModel):
    """What some environments may teach together, as it stands. How it came to stand so is in its entries."""

    class State(models.TextChoices):
        OPEN = "open", "Open"
        PROPOSED = "proposed", "Clauses waiting for approval"
        SETTLED = "settled", "Settled"
        DISMISSED = "dismissed", "Dismissed"

    title = models.CharField(max_length=200)
    text = models.TextField()
    environments = models.ManyToManyField(Environment, related_name="portfolio_concerns")
    tag = models.ForeignKey(Tag, models.PROTECT, null=True, related_name="concerns")
    flaw = models.CharField(max_length=12, choices=Kind, blank=True)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    closed_at = models.DateTimeField(null=True)
    counter_example = models.ForeignKey(Environment, models.PROTECT, null=True, related_name="+")
    proposals = models.ManyToManyField(Proposal, related_name="concerns", help_text="Those that are to settle it.")

    @property
    def is_closed(self) -> bool:
        return self.closed_at is not None


class ConcernEntry(PublicModel):
    """A line of a concern's history."""

    class Step(models.TextChoices):
        FIX = "fix", "Settled with a fix"
        COUNTER_EXAMPLE = "counter_example", "Settled with a counter-example"
        PROPOSED = "proposed", "Proposed a clause for each scope"
        CLAUSES = "clauses", "Settled with a clause in each scope"
        REFUSED = "refused", "Open again, because a clause did not go in"
        DISMISSED = "dismissed", "Dismissed"
        REOPENED = "reopened", "Reopened"

    concern = models.ForeignKey(Concern, models.PROTECT, related_name="entries")
    step = models.CharField(max_length=20, choices=Step)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    environment = models.ForeignKey(
        Environment, models.PROTECT, null=True, related_name="+", help_text="Its readers must be cleared for this too."
    )
    evidence = models.TextField(blank=True, help_text="What the platform checked.")
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        triggers = append_only()
