from django.db import models

from accounts.models import PublicModel, User
from reviews.models.cases import Case, Mode
from rollouts.models import RunPart, Split
from scopes.models import ScopeVersion


class Audit(PublicModel):
    """A sampling plan over one run's rollouts in one environment."""

    class Purpose(models.TextChoices):
        ESTIMATE = "estimate", "Estimate"  # The only kind that covers the whole run, and so may speak for it.
        ROLLBACK = "rollback", "Rollback search"
        GATE = "gate", "Gate"

    part = models.ForeignKey(RunPart, models.PROTECT, related_name="audits")
    number = models.PositiveIntegerField(help_text="Counted within the run's part.")
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.ESTIMATE)
    split = models.CharField(max_length=10, choices=Split)
    scope = models.ForeignKey(ScopeVersion, models.PROTECT, related_name="+")
    mode = models.PositiveSmallIntegerField(choices=Mode)
    size = models.PositiveIntegerField(help_text="As asked for at the start.")
    seed = models.PositiveBigIntegerField()
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    single_person_mode = models.BooleanField(default=False, help_text="Whether it was on at the draw.")
    drawn_through = models.BigIntegerField(default=0, help_text="Rollouts with a higher id arrived after the draw.")
    stopped_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "number"], name="one_audit_per_number")]

    @property
    def is_ordinary(self) -> bool:
        return self.purpose == self.Purpose.ESTIMATE


class Stratum(models.Model):
    """Its members and their order are fixed at the draw."""

    class Band(models.TextChoices):
        HIGH = "high", "Rewarded"
        LOW = "low", "Not rewarded"
        NONE = "none", "No reward"
        ANY = "any", "Any reward"

    class Flag(models.TextChoices):
        FLAGGED = "flagged", "Flagged"
        UNFLAGGED = "unflagged", "Not flagged"
        UNMONITORED = "unmonitored", "Not yet monitored"
        ANY = "any", "Flagged or not"

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="strata")
    draw = models.PositiveIntegerField(help_text="1 at the start; each draw over later arrivals adds one.")
    first_step = models.BigIntegerField(null=True)
    last_step = models.BigIntegerField(null=True)
    band = models.CharField(max_length=4, choices=Band)
    flag = models.CharField(max_length=12, choices=Flag)
    pass_mark = models.FloatField(null=True, help_text="That parted the bands at the draw.")
    reward_revision = models.PositiveIntegerField(default=0, help_text="The environment's, at the draw.")
    population = models.PositiveIntegerField()
    members = models.BinaryField(help_text="Rollout ids in shuffled order, as little-endian 64-bit integers.")


class Item(models.Model):
    """A case's place in one audit. Ids rise in serving order."""

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="items", db_index=False)
    stratum = models.ForeignKey(Stratum, models.PROTECT, related_name="items")
    position = models.PositiveIntegerField()
    case = models.ForeignKey(Case, models.PROTECT, related_name="items")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "case"], name="one_item_per_case")]


class Wave(PublicModel):
    """A researcher's extension of an audit. Its items join their strata, so this is only the record."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="waves")
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    first_step = models.BigIntegerField(null=True, help_text="Of the windows that it fell in. Null: everywhere.")
    last_step = models.BigIntegerField(null=True)
    before = models.PositiveIntegerField(help_text="How many items the audit had.")
    size = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]


class Priority(models.Model):
    """A case moved up the line while an audit runs, such as a flagged one. That puts it in no sample."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="priorities")
    case = models.ForeignKey(Case, models.CASCADE, related_name="priorities")
    turn = models.BigIntegerField(help_text="Comparable with the ids of items.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "case"], name="one_priority_per_case")]
