from django.contrib.postgres.fields import ArrayField
from django.db import models

from accounts.models import PublicModel, User
from rollouts.transcript import Transcript, unpack
from scopes.models import Environment, EnvironmentVersion


class Run(PublicModel):
    """One training or evaluation run. It may span many environments."""

    name = models.CharField(max_length=200, unique=True)
    is_synthetic = models.BooleanField(default=False, help_text="Its rollouts were made up, not produced by a model.")

    def __str__(self) -> str:
        return self.name


class RunPart(PublicModel):
    """One run's rollouts in one environment: the unit of access, of curves and of audits.

    Imports hold this row's lock while they add rollouts, so within a part a higher id always means a later arrival.
    """

    run = models.ForeignKey(Run, models.PROTECT, related_name="parts")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="run_parts")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "environment"], name="one_part_per_environment")]


class Split(models.TextChoices):
    TRAINING = "training"
    EVALUATION = "evaluation"


class Import(PublicModel):
    """One reading of a file or folder, by upload or by command."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    part = models.ForeignKey(RunPart, models.PROTECT, related_name="imports")
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)


class Rollout(PublicModel):
    """One attempt. The row is narrow, so that millions can be scanned; the text is in `StoredTranscript`."""

    part = models.ForeignKey(RunPart, models.PROTECT, related_name="rollouts", db_index=False)
    environment_version = models.ForeignKey(EnvironmentVersion, models.PROTECT, related_name="+", db_index=False)
    imported_by = models.ForeignKey(Import, models.PROTECT, related_name="rollouts")
    source_id = models.TextField()
    split = models.CharField(max_length=10, choices=Split, default=Split.TRAINING)
    step = models.BigIntegerField(null=True)
    group = models.TextField(blank=True)
    reward = models.FloatField(null=True)
    advantage = models.FloatField(null=True)
    scores = models.JSONField(default=dict)
    tokens = models.BigIntegerField(null=True)
    tool_calls = models.PositiveIntegerField(default=0)
    tools = ArrayField(models.TextField(), default=list)
    flagged = models.BooleanField(null=True, help_text="By a monitor. Null until one has looked.")
    digest = models.BinaryField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "split", "source_id"], name="one_rollout_per_id")]
        indexes = [models.Index(fields=["part", "step"], name="rollout_by_step")]

    def transcript(self) -> Transcript:
        return unpack(bytes(StoredTranscript.objects.values_list("body", flat=True).get(rollout=self)))


class StoredTranscript(models.Model):
    rollout = models.OneToOneField(Rollout, models.CASCADE, primary_key=True, related_name="stored")
    body = models.BinaryField()


class StepSummary(models.Model):
    """Totals per step, kept by each import, so that no page has to scan the rollouts."""

    part = models.ForeignKey(RunPart, models.CASCADE, related_name="step_summaries")
    split = models.CharField(max_length=10, choices=Split)
    step = models.BigIntegerField(null=True)
    rollouts = models.PositiveIntegerField()
    scored = models.PositiveIntegerField()
    reward_sum = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["part", "split", "step"], name="one_summary_per_step", nulls_distinct=False)
        ]
