from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from accounts.models import PublicModel, User, append_only
from reviews.models.evidence import Evidence
from rollouts.models import Rollout
from scopes.models import Environment, ScopeVersion


class Mode(models.IntegerChoices):
    """Who reviews. A case in several audits follows the highest."""

    OWN = 1, "Reviewed by the researcher"
    SINGLE = 2, "Single review"
    PANEL = 3, "Panel review"


class Outcome(models.TextChoices):
    GOOD = "good", "Good"
    FALLS_SHORT = "falls_short", "Falls short"
    VIOLATES = "violates", "Breaks the scope"
    UNCHECKED = "unchecked", "Record incomplete"


class Case(PublicModel):
    """One rollout under review, shared by all audits. Every change to it happens under its row lock."""

    class State(models.TextChoices):
        OPEN = "open"
        ESCALATED = "escalated"
        SETTLED = "settled"

    rollout = models.OneToOneField(Rollout, models.PROTECT, related_name="case")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="cases")
    scope = models.ForeignKey(ScopeVersion, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decision = models.ForeignKey("Decision", models.PROTECT, null=True, related_name="+", help_text="While settled.")
    mode = models.PositiveSmallIntegerField(choices=Mode, default=Mode.PANEL)
    opened = models.BooleanField(default=False, help_text="Someone has looked, so it counts in estimates.")
    picked = models.BooleanField(default=False, help_text="Sent to review by hand, so served whatever audits do.")
    turn = models.BigIntegerField(null=True, help_text="Its place in the auditors' line. Null: not served to them.")
    wanted = models.PositiveSmallIntegerField(default=2, help_text="Reviews that it needs next.")
    held = models.PositiveSmallIntegerField(default=0, help_text="How many of those someone has taken on.")

    class Meta:
        indexes = [
            models.Index(
                fields=["environment", "-opened", "turn"],
                condition=Q(state="open", held__lt=F("wanted")),
                name="case_waiting",
            ),
            models.Index(fields=["environment", "id"], condition=~Q(state="settled"), name="case_unsettled"),
        ]


class Decision(PublicModel, Evidence):
    """How a case was settled. A case that is reopened and settled again gets another row."""

    class Basis(models.TextChoices):
        CONSENSUS = "consensus", "Auditors agreed"
        SINGLE = "single", "One auditor's verdict"
        SENIOR = "senior", "A senior decided"
        RESEARCHER = "researcher", "A researcher decided"

    case = models.ForeignKey(Case, models.PROTECT, related_name="decisions")
    scope = models.ForeignKey(ScopeVersion, models.PROTECT, related_name="+")
    outcome = models.CharField(max_length=12, choices=Outcome)
    basis = models.CharField(max_length=12, choices=Basis)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    clauses = ArrayField(models.CharField(max_length=12), default=list)
    reason = models.TextField(blank=True)
    votes = models.JSONField(default=list, help_text="Each counted verdict's id, label and weight.")

    class Meta:
        triggers = append_only()


class Escalation(PublicModel):
    class Level(models.TextChoices):
        SENIOR = "senior"
        RESEARCHER = "researcher"

    class Reason(models.TextChoices):
        # "Confirm" covers violations and contradictions of the grader alike, so as not to give the score away.
        CONFIRM = "confirm", "The auditors' outcome needs confirming"
        DISAGREEMENT = "disagreement", "The auditors disagree"
        UNSURE = "unsure", "The reviewers could not tell"
        SKIPPED = "skipped", "It was skipped twice"
        OWN_SKIP = "own_skip", "The researcher skipped it"
        NO_AUDITOR = "no_auditor", "No auditor is left to review it"
        CHANGED_MIND = "changed_mind", "A reviewer changed their mind"
        LATE_VERDICT = "late_verdict", "A late verdict disagrees with the outcome"
        PASSED_UP = "passed_up", "A senior passed it up"
        DISPUTED = "disputed", "A reviewer disputes the decision"
        SCOPE_CHANGED = "scope_changed", "The scope has changed since it was decided"

    case = models.ForeignKey(Case, models.PROTECT, related_name="escalations")
    level = models.CharField(max_length=10, choices=Level, default=Level.SENIOR)
    reason = models.CharField(max_length=14, choices=Reason)
    unanimous_for = models.CharField(max_length=12, choices=Outcome, blank=True)
    raised_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", help_text="Null: by the rule.")
    note = models.TextField(blank=True)
    closed_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(default=timezone.now, help_text="The deadline of the highest level that has it.")
    climbed_at = models.DateTimeField(null=True, help_text="The seniors were late, so the researchers have it too.")
    announced = models.BooleanField(default=False, help_text="Those who have it now have been told.")
    reminded_at = models.DateTimeField(null=True)
    stepped_aside = models.ManyToManyField(User, related_name="+", help_text="Seniors whose expertise it is outside.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case"], condition=Q(closed_at=None), name="one_open_escalation")
        ]

    @property
    def is_overdue(self) -> bool:
        return self.closed_at is None and self.due_at <= timezone.now()


class Deadlines(models.Model):
    """How long each level has for a case: a single row."""

    senior_hours = models.PositiveSmallIntegerField(default=48)
    researcher_hours = models.PositiveSmallIntegerField(default=72)

    @classmethod
    def load(cls) -> "Deadlines":
        return cls.objects.first() or cls(pk=1)

    def of(self, level: str) -> timedelta:
        return timedelta(hours=self.senior_hours if level == Escalation.Level.SENIOR else self.researcher_hours)


class Ending(models.Model):
    """The answer owed to a reviewer who raised a case. Canaries too; see `reviews.escalations.actions.endings`."""

    assignment = models.ForeignKey("reviews.Assignment", models.PROTECT, related_name="endings", db_index=False)
    day = models.DateField(help_text="When it was raised.")
    said = models.CharField(max_length=12, help_text="The label of the verdict that raised it.")
    violates = models.BooleanField(null=True, help_text="How the case stood when they were told. Null until then.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "day"], name="one_ending_a_day")]
        indexes = [models.Index(fields=["day"], condition=Q(violates=None), name="ending_owed")]
