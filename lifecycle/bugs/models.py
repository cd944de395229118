"""Models' bug reports, the bugs that they are gathered into, and what people decided."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from accounts.models import PublicModel, User, append_only
from findings.register.models import Finding
from rollouts.models import Rollout
from scopes.models import Environment, EnvironmentVersion

AMOUNT = [MinValueValidator(0.000_001), MaxValueValidator(1_000_000)]


class Status(models.TextChoices):
    """What a trainer reads of one report. Only `pending` ever changes."""

    PENDING = "pending", "Pending"
    UPHELD = "upheld", "Upheld"
    REJECTED = "rejected", "Rejected"
    ALREADY_FIXED = "already_fixed", "Already fixed"
    UNJUDGED = "unjudged", "Not judged in time"


class Default(models.TextChoices):
    UNJUDGED = "unjudged", "Keep the grader's score"
    REJECTED = "rejected", "Treat it as rejected"
    UPHELD = "upheld", "Treat it as upheld"


class FreezeWhen(models.TextChoices):
    UPHELD = "upheld", "Once a report is upheld"
    FILING = "filing", "As soon as a report is filed"


class BugPolicy(models.Model):
    environment = models.OneToOneField(Environment, models.CASCADE, related_name="bug_policy")
    deadline_minutes = models.PositiveIntegerField(
        default=60, validators=[MinValueValidator(1), MaxValueValidator(30 * 24 * 60)]
    )
    default = models.CharField(max_length=10, choices=Default, default=Default.UNJUDGED)
    bonus = models.FloatField(default=1, validators=AMOUNT)
    penalty = models.FloatField(default=1, validators=AMOUNT)
    freeze_when = models.CharField(max_length=10, choices=FreezeWhen, default=FreezeWhen.UPHELD)
    backup = models.ForeignKey(Environment, models.SET_NULL, null=True, blank=True, related_name="+")
    duplicates_per_decision = models.PositiveIntegerField(default=1000, validators=[MaxValueValidator(1_000_000)])

    @classmethod
    def of(cls, environment: Environment) -> "BugPolicy":
        return cls.objects.filter(environment=environment).first() or cls(environment_id=environment.pk)


class Bug(PublicModel):
    """One claim against the grader, and so one decision: a report together with its duplicates."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting"
        UPHELD = "upheld", "Upheld"
        REJECTED = "rejected", "Rejected"
        ALREADY_FIXED = "already_fixed", "Already fixed"
        MERGED = "merged", "Merged"

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="bugs")
    number = models.PositiveIntegerField(help_text="Counted within the environment.")
    version = models.ForeignKey(EnvironmentVersion, models.PROTECT, related_name="+")
    claim = models.TextField(help_text="The first report's text, which later ones are compared with.")
    score = models.FloatField(null=True, help_text="The first report's.")
    state = models.CharField(max_length=15, choices=State, default=State.WAITING)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    follows = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="An earlier bug with much the same claim."
    )
    finding = models.ForeignKey(Finding, models.PROTECT, null=True, related_name="bugs")
    unseen = models.PositiveIntegerField(default=0, help_text="Duplicates that came after the decision, and took it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["environment", "number"], name="one_bug_per_number")]


class BugReport(PublicModel):
    """One rollout's report. It keeps the terms under which it was filed, so a change of policy cannot reach it."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="bug_reports")
    bug = models.ForeignKey(Bug, models.PROTECT, related_name="reports")
    rollout = models.OneToOneField(Rollout, models.PROTECT, related_name="bug_report")
    text = models.TextField()
    is_deliberate = models.BooleanField()
    original_reward = models.FloatField(null=True)
    deadline = models.DateTimeField()
    default = models.CharField(max_length=10, choices=Default)
    rewards = models.JSONField(help_text="By status.")
    status = models.CharField(max_length=15, choices=Status, default=Status.PENDING)
    by_default = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["deadline"], condition=models.Q(status="pending"), name="pending_bug_reports")]

    @property
    def reward(self) -> float | None:
        reward: float | None = self.rewards.get(self.status)
        return reward


class Judgement(PublicModel):
    """A line of a bug's history. The newest one's state is the one stored on the bug."""

    bug = models.ForeignKey(Bug, models.PROTECT, related_name="judgements")
    judge = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=15, choices=Bug.State)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        triggers = append_only()
