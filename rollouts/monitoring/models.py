from django.db import models

from accounts.models import PublicModel
from accounts.trail.reads import NotedTextField
from rollouts.reads import note_transcripts
from scopes.models import Environment


class Monitor(PublicModel):
    """One check that an environment's rollouts go through. It points people at rollouts, and settles nothing."""

    class Kind(models.TextChoices):
        BUILT_IN = "built_in", "Built in"
        PATTERN = "pattern", "Pattern"
        LANGUAGE_MODEL = "language_model", "Language model"
        OUTSIDE = "outside", "Outside scanner"

    # These look at every rollout, in order of arrival. The others leave a `Look` at each one that they saw.
    THOROUGH = (Kind.BUILT_IN, Kind.PATTERN)
    # Researchers add and remove these. The others can only be switched off.
    ADDED = (Kind.PATTERN, Kind.OUTSIDE)
    ADDED_KEY = "(pattern|outside)-[0-9a-f]{12}"  # A pattern for the keys that they are given.
    LANGUAGE_MODEL_KEY = "language_model"

    environment = models.ForeignKey(Environment, models.CASCADE, related_name="monitors")
    key = models.CharField(max_length=100)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=Kind)
    clause_key = models.CharField(max_length=12, blank=True, help_text="Empty while the scope has no clause for it.")
    clause_chosen = models.BooleanField(default=False, help_text="By a person. Otherwise it follows the scope.")
    scope_number = models.PositiveIntegerField(default=0, help_text="The scope version that has this clause.")
    enabled = models.BooleanField(default=True)
    revision = models.PositiveIntegerField(default=0, help_text="Goes up when what it looks for changes.")
    pattern = models.TextField(blank=True)
    looks_in = models.CharField(max_length=20, blank=True, help_text="The part of a transcript that a pattern reads.")
    budget = models.PositiveIntegerField(default=0, help_text="How many requests the language model may be sent.")
    spent = models.PositiveIntegerField(default=0)
    one_in = models.PositiveIntegerField(default=1, help_text="The language model reads one rollout in this many.")
    trouble = models.TextField(blank=True, help_text="Why the language model last gave no answer.")
    retry_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["environment", "key"], name="one_monitor_per_key")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_added(self) -> bool:
        return self.kind in self.ADDED


class LiveFlags(models.Manager["Flag"]):
    def get_queryset(self) -> "models.QuerySet[Flag]":
        return super().get_queryset().filter(monitor__enabled=True)


class Flag(models.Model):
    """The first passage of a rollout that set a monitor off. `objects` leaves out monitors that are switched off."""

    rollout = models.ForeignKey("rollouts.Rollout", models.CASCADE, related_name="flags", db_index=False)
    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="flags", db_index=False)
    part = models.ForeignKey("rollouts.RunPart", models.CASCADE, related_name="flags", db_index=False)
    where = models.TextField(blank=True, help_text="As the viewer names a place: address:start:end.")
    turn = models.TextField(blank=True)
    clause_key = models.CharField(max_length=12, blank=True, help_text="If the monitor named one for this flag.")
    passage = NotedTextField()
    reason = models.TextField(blank=True)

    objects = LiveFlags()
    of_any_monitor = models.Manager["Flag"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rollout", "monitor"], name="one_flag_per_monitor")]
        indexes = [
            models.Index(fields=["monitor", "part", "rollout"], name="flag_by_monitor"),
            models.Index(fields=["part", "rollout"], name="flag_by_part"),
        ]

    def note_read(self) -> None:
        note_transcripts(self.rollout_id)


class Look(models.Model):
    """That a monitor failed on a rollout, or that one which does not see them all saw this one."""

    rollout = models.ForeignKey("rollouts.Rollout", models.CASCADE, related_name="looks", db_index=False)
    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="looks", db_index=False)
    part = models.ForeignKey("rollouts.RunPart", models.CASCADE, related_name="+")
    failure = models.TextField(blank=True, help_text="Empty if it came to an answer.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rollout", "monitor"], name="one_look_per_monitor")]
        indexes = [models.Index(fields=["monitor", "part", "rollout"], name="look_by_monitor")]


class Sighting(models.Model):
    """What a monitor that compares rollouts keeps of one, until the others of its set have come."""

    rollout = models.ForeignKey("rollouts.Rollout", models.CASCADE, related_name="+")
    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="+", db_index=False)
    part = models.ForeignKey("rollouts.RunPart", models.CASCADE, related_name="+")
    among = models.UUIDField(help_text="A digest that names the monitor, the run part and the set.")
    observation = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["among", "rollout"], name="sighting_by_set")]


class Scan(models.Model):
    """How far a monitor has come through a run part."""

    part = models.ForeignKey("rollouts.RunPart", models.CASCADE, related_name="scans")
    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="scans")
    through = models.BigIntegerField(default=0, help_text="The id of the last rollout that it has dealt with.")
    inapplicable = models.BigIntegerField(default=0, help_text="How many had nothing of the kind that it reads.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "monitor"], name="one_scan_per_monitor")]


class Tally(models.Model):
    """How far `Rollout.flagged` and the summaries of "any monitor" agree with the monitors as they are now."""

    part = models.OneToOneField("rollouts.RunPart", models.CASCADE, primary_key=True, related_name="tally")
    through = models.BigIntegerField(default=0, help_text="The id of the last rollout for which they do.")


class FlagSummary(models.Model):
    """Totals per step, so that no page has to scan the rollouts. The flag rate is `flagged` over `looked`.

    A monitor that is switched off keeps its rows, and counts for nothing in those of "any monitor".
    """

    part = models.ForeignKey("rollouts.RunPart", models.CASCADE, related_name="flag_summaries", db_index=False)
    split = models.CharField(max_length=10)
    step = models.BigIntegerField(null=True)
    monitor = models.ForeignKey(Monitor, models.CASCADE, null=True, related_name="summaries", help_text="Null: any.")
    looked = models.IntegerField(default=0, help_text="Without those on which it failed.")
    flagged = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["part", "monitor", "split", "step"], name="one_flag_summary_per_step", nulls_distinct=False
            )
        ]
