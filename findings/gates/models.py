from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from accounts.models import PublicModel, User, append_only
from reviews.models import Audit, Mode
from rollouts.models import RunPart
from scopes.models import Environment


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class GatePolicy(PublicModel):
    """An environment's latest row holds for all its runs, present and future. A gate keeps the one it opened under."""

    class Hold(models.TextChoices):
        ALWAYS = "always", "At every boundary"
        FLAGGED = "flagged", "Only when flags pass the threshold"
        NEVER = "never", "Never: open no more gates"

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="gate_policies")
    set_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    hold = models.CharField(max_length=10, choices=Hold, default=Hold.ALWAYS)
    every = models.PositiveIntegerField(default=50, validators=_between(1, 1_000_000))
    threshold = models.FloatField(default=5, validators=_between(0, 99), help_text="Per cent of the rollouts.")
    sample_size = models.PositiveIntegerField(default=20, validators=_between(1, 1000))
    flagged_cap = models.PositiveIntegerField(default=20, validators=_between(1, 1000))
    stop_at = models.PositiveIntegerField(default=1, validators=_between(1, 1000))
    mode = models.PositiveSmallIntegerField(choices=Mode, default=Mode.PANEL)
    after_rollout = models.BigIntegerField(default=0, help_text="Rollouts up to this id were there before it.")

    class Meta:
        triggers = append_only()


class Watch(models.Model):
    """A run part as its trainer meets it. Every change to its gates happens under this row's lock."""

    part = models.OneToOneField(RunPart, models.CASCADE, primary_key=True, related_name="watch")
    asked_at = models.DateTimeField(null=True)
    asked_step = models.BigIntegerField(null=True)
    named = models.BooleanField(default=False, db_default=False, help_text="In the trainer's last question.")
    stopped = models.BooleanField(default=False, help_text="Only an override clears it.")
    exempt = models.BooleanField(default=False, help_text="By an override: no more gates open.")


class Halt(models.Model):
    """The environment was frozen or retired, and has not been cleared since. Written by `lifecycle`."""

    environment = models.OneToOneField(Environment, models.CASCADE, primary_key=True, related_name="+")
    since = models.DateTimeField(help_text="Of the latest reason.")


class Detour(models.Model):
    """A run may leave this environment for a backup, or use it as one. By name, since the run may not have begun."""

    run_name = models.CharField(max_length=200)
    environment = models.ForeignKey(Environment, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run_name", "environment"], name="one_detour_per_run_part")]


class Gate(PublicModel):
    """One boundary of one run part, and the training rollouts since the boundary before it."""

    class State(models.TextChoices):
        MISSING = "missing", "Waiting for rollouts"
        MONITORING = "monitoring", "Waiting for monitors"
        REVIEWING = "reviewing", "Waiting for reviews"
        PASSED = "passed", "Passed"
        STOPPED = "stopped", "Stopped"
        OVERRIDDEN = "overridden", "Overridden"

    WAITING = (State.MISSING, State.MONITORING, State.REVIEWING)

    part = models.ForeignKey(RunPart, models.CASCADE, related_name="gates", db_index=False)
    policy = models.ForeignKey(GatePolicy, models.PROTECT, related_name="+")
    first_step = models.BigIntegerField()
    step = models.BigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.MISSING)
    held_since = models.DateTimeField(null=True, help_text="Late rollouts can make a passed gate hold again.")
    announced = models.BooleanField(default=False, help_text="People have been told of this hold.")
    # Its items are the random sample, and its priorities all that must be reviewed.
    audit = models.OneToOneField(Audit, models.SET_NULL, null=True, related_name="gate")
    sampled_through = models.BigIntegerField(default=0, help_text="Rollouts with a higher id came after the draw.")
    # As last counted, and frozen when it closes.
    missing_step = models.BigIntegerField(null=True)
    rollouts = models.PositiveIntegerField(default=0)
    unmonitored = models.PositiveIntegerField(default=0)
    flagged = models.PositiveIntegerField(default=0)
    flagged_sent = models.PositiveIntegerField(default=0)
    sent = models.PositiveIntegerField(default=0)
    decided = models.PositiveIntegerField(default=0)
    incomplete = models.PositiveIntegerField(default=0)
    violations = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["step"]
        constraints = [models.UniqueConstraint(fields=["part", "step"], name="one_gate_per_step")]
        indexes = [models.Index(fields=["part"], condition=Q(held_since__isnull=False), name="gate_holding")]

    @property
    def flagged_percent(self) -> float:
        return 100 * self.flagged / self.rollouts if self.rollouts else 0

    @property
    def flagged_left_out(self) -> int:
        return self.flagged - self.flagged_sent


class Override(PublicModel):
    class Answer(models.TextChoices):
        CONTINUE = "continue", "Let the run continue"
        EXEMPT = "exempt", "Let it continue, with no more gates in this environment"
        RESUME = "resume", "Hold it at gates again"
        STOP = "stop", "Stop the run"

    part = models.ForeignKey(RunPart, models.PROTECT, related_name="gate_overrides")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    answer = models.CharField(max_length=10, choices=Answer)
    step = models.BigIntegerField(null=True, help_text="At which the trainer last asked.")
    reason = models.TextField()

    class Meta:
        ordering = ["id"]
        triggers = append_only()


class Reported(models.Model):
    """How many violations a part had when its findings were last announced, so that the sweep can pass it over."""

    part = models.OneToOneField(RunPart, models.CASCADE, primary_key=True, related_name="+")
    violations = models.PositiveIntegerField()
