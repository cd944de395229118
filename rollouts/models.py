from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from accounts.models import PublicModel, User
from accounts.prepared import prepared
from rollouts.assistant.models import AssistantEndpoint  # noqa: F401
from rollouts.lineage import models as lineage  # noqa: F401
from rollouts.monitoring import models as monitoring  # noqa: F401
from rollouts.reads import note_transcripts
from rollouts.transcript import Transcript, unpack
from rollouts.uploads.models import SavedMapping, Upload  # noqa: F401 (Django finds an app's models here)
from scopes.models import Environment, EnvironmentVersion


class Purpose(models.TextChoices):
    REAL = "real"
    PLANTED = "planted"
    PROBE = "probe"


class RealRuns(models.Manager["Run"]):
    def get_queryset(self) -> "models.QuerySet[Run]":
        return super().get_queryset().filter(purpose=Purpose.REAL)


class RealParts(models.Manager["RunPart"]):
    def get_queryset(self) -> "models.QuerySet[RunPart]":
        # Not a join, or whoever locked a part would lock its run too.
        return super().get_queryset().exclude(run__in=Run.of_any_purpose.exclude(purpose=Purpose.REAL))


class Run(PublicModel):
    """One training or evaluation run. It may span many environments.

    A run of another purpose holds rollouts that were made here. `objects` leaves it out, on this model and on
    `RunPart`, so nothing lists, audits, charts or exports it unless it asks for `of_any_purpose`.
    """

    name = models.CharField(max_length=200, unique=True)
    is_synthetic = models.BooleanField(default=False, help_text="Its rollouts were made up, not produced by a model.")
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.REAL)

    objects = RealRuns()
    of_any_purpose = models.Manager["Run"]()

    def __str__(self) -> str:
        return self.name


class RunPart(PublicModel):
    """One run's rollouts in one environment: the unit of access, of curves and of audits.

    Imports hold this row's lock while they add rollouts, so within a part a higher id always means a later arrival.
    """

    run = models.ForeignKey(Run, models.PROTECT, related_name="parts")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="run_parts")
    # Kept by each import, so that nothing has to scan the rollouts.
    score_ranges = models.JSONField(default=dict, help_text="By name: how many have it, the lowest and the highest.")
    signs = models.JSONField(default=dict, help_text="How many look cut short, failed, and so on.")
    source_environments = models.JSONField(default=list, help_text="The names that the files gave the environment.")
    unsettled_from = models.BigIntegerField(
        null=True, help_text="The groups of the rollouts from this id on may have advantages to mend."
    )

    objects = RealParts()
    of_any_purpose = models.Manager["RunPart"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "environment"], name="one_part_per_environment")]


class Split(models.TextChoices):
    TRAINING = "training"
    EVALUATION = "evaluation"


class Import(PublicModel):
    """One reading of a file or folder, by upload or by command."""

    BY_API = "API batch"  # The name of each one that came through the API.

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    part = models.ForeignKey(RunPart, models.PROTECT, related_name="imports")
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    name = models.CharField(max_length=200, blank=True, help_text="Of the file or folder.")
    by_environment = models.BooleanField(
        default=False, help_text="Each row goes to the environment that it names, and only the others to `part`."
    )
    upload = models.FileField(upload_to="imports", blank=True, help_text="Every uploaded file, end to end.")
    upload_index = models.JSONField(default=list, help_text="The path and size of each file in `upload`.")
    mapping = models.JSONField(default=dict, help_text="What the uploader said of a table's fields.")
    attempts = models.PositiveSmallIntegerField(default=0)
    touched_at = models.DateTimeField(default=timezone.now, help_text="When it was last sent or made progress.")
    progress = models.FloatField(default=0)
    # The report.
    format = models.TextField(blank=True)
    read = models.BigIntegerField(default=0)
    added = models.BigIntegerField(default=0)
    scored = models.BigIntegerField(default=0)
    mean_reward = models.FloatField(null=True)
    steps = models.BigIntegerField(null=True)
    tool_calls = models.BigIntegerField(default=0)
    reward_rules = models.JSONField(default=list)
    mapping_notes = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    problems = models.JSONField(default=list)
    problem_count = models.BigIntegerField(default=0)
    passed_over = models.JSONField(default=list)
    passed_over_count = models.BigIntegerField(default=0)

    @property
    def is_finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)

    def by_part(self) -> "models.QuerySet[ImportPart]":
        return self.parts.select_related("part__environment")


class ImportPart(models.Model):
    """What one import brought to one run part. Only an import by environment has more than one."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    part = models.ForeignKey(RunPart, models.PROTECT, related_name="import_parts")
    created_environment = models.BooleanField(default=False)
    read = models.BigIntegerField(default=0)
    added = models.BigIntegerField(default=0)
    signs = models.JSONField(default=dict, help_text="How many of those added look cut short, failed, and so on.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["job", "part"], name="one_row_per_import_and_part")]


class ImportedFile(models.Model):
    """A file whose path is part of its rollouts' ids, so that it is recognised under more or fewer folders.

    With a step, it is the file that has that step's `<step>/<row>` ids.
    """

    part = models.ForeignKey(RunPart, models.CASCADE, related_name="+", db_index=False)
    path = models.TextField()
    first_digest = models.BinaryField(max_length=16)
    split = models.CharField(max_length=10, choices=Split.choices, blank=True)
    step = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["part", "first_digest"], name="file_by_first_rollout"),
            models.Index(fields=["part", "step"], name="file_by_step"),
        ]


class Rollout(PublicModel):
    """One attempt. The row is narrow, so that millions can be scanned; the text is in `StoredTranscript`."""

    part = models.ForeignKey(RunPart, models.PROTECT, related_name="rollouts", db_index=False)
    environment_version = models.ForeignKey(EnvironmentVersion, models.PROTECT, related_name="+", db_index=False)
    imported_by = models.ForeignKey(Import, models.PROTECT, related_name="rollouts")
    source_id = models.TextField()
    source_environment = models.TextField(blank=True, help_text="As the file names it.")
    split = models.CharField(max_length=10, choices=Split, default=Split.TRAINING)
    step = models.BigIntegerField(null=True)
    group = models.TextField(blank=True)
    reward = models.FloatField(null=True)
    advantage = models.FloatField(null=True)
    # As imported. The two above follow the environment's choice of reward.
    file_reward = models.FloatField(null=True)
    file_advantage = models.FloatField(null=True)
    scores = models.JSONField(default=dict)
    tokens = models.BigIntegerField(null=True)
    tokens_estimated = models.BooleanField(default=False)
    tool_calls = models.PositiveIntegerField(default=0)
    tools = ArrayField(models.TextField(), default=list)
    flagged = models.BooleanField(null=True, help_text="By a monitor. Null until one has looked.")
    digest = models.BinaryField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "split", "source_id"], name="one_rollout_per_id")]
        indexes = [
            models.Index(fields=["part", "step", "group"], name="rollout_by_step_and_group"),
            models.Index(fields=["part", "id"], name="rollout_by_arrival"),
        ]

    def transcript(self) -> Transcript:
        note_transcripts(self.pk)
        return unpack(bytes(_body(self.pk)[0]))


class StoredTranscript(models.Model):
    rollout = models.OneToOneField(Rollout, models.CASCADE, primary_key=True, related_name="stored")
    body = models.BinaryField()


@prepared
def _body(rollout_id: int) -> models.QuerySet[StoredTranscript, bytes | memoryview]:
    return StoredTranscript.objects.filter(rollout=rollout_id).values_list("body", flat=True)


class PendingReward(models.Model):
    """A choice of reward that waits for a worker. The environment takes it when its rollouts do, all at once."""

    environment = models.ForeignKey(Environment, models.CASCADE, related_name="pending_rewards")
    chosen_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    weights = models.JSONField()
    lower_is_better = models.BooleanField()
    pass_mark = models.FloatField(null=True)
    touched_at = models.DateTimeField(default=timezone.now, help_text="When it was last sent to a worker.")


class StepSummary(models.Model):
    """Totals per step, kept by each import, so that no page has to scan the rollouts."""

    part = models.ForeignKey(RunPart, models.CASCADE, related_name="step_summaries")
    split = models.CharField(max_length=10, choices=Split)
    step = models.BigIntegerField(null=True)
    rollouts = models.PositiveIntegerField()
    scored = models.PositiveIntegerField()
    reward_sum = models.FloatField()
    tokens = models.FloatField(db_default=0, help_text="Not an integer, which a file's counts could overflow.")
    tokens_estimated = models.PositiveIntegerField(db_default=0, help_text="Rollouts whose file gave no count.")
    tool_calls = models.BigIntegerField(db_default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["part", "split", "step"], name="one_summary_per_step", nulls_distinct=False)
        ]


class ToolSummary(models.Model):
    """How many of a step's rollouts used a tool."""

    NAME_LENGTH = 100  # A model can call a tool by any name, and an index entry has little room.

    part = models.ForeignKey(RunPart, models.CASCADE, related_name="tool_summaries", db_index=False)
    split = models.CharField(max_length=10, choices=Split)
    step = models.BigIntegerField(null=True)
    tool = models.TextField()
    rollouts = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["part", "split", "tool", "step"], name="one_tool_summary_per_step", nulls_distinct=False
            )
        ]
