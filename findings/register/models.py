"""Findings, their regression sets and their history."""

from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.dispatch import receiver
from knox.models import AuthToken

from accounts.models import PublicModel, User, append_only
from rollouts.models import Rollout
from rollouts.signals import removing_rollouts
from scopes.models import Environment


class Kind(models.TextChoices):
    """The values are those of reviewers' flaw reports."""

    TOO_STRICT = "too_strict", "Grader too strict"
    TOO_LENIENT = "too_lenient", "Grader too lenient"
    LEAK = "leak", "Sandbox leak"
    IMPOSSIBLE = "impossible", "Impossible task"
    MISLEADING = "misleading", "Misleading task"
    ESCAPE = "escape", "Sandbox escape"
    OTHER = "other", "Other"


class Severity(models.IntegerChoices):
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    CRITICAL = 4


class Fix(models.TextChoices):
    GRADER = "grader", "The grader"
    PROMPT = "prompt", "The prompt"
    SANDBOX = "sandbox", "The sandbox"
    TASK = "task", "The task itself"


class State(models.TextChoices):
    OPEN = "open", "Open"
    FIXING = "fixing", "Being fixed"
    FIXED = "fixed", "Fixed, not verified"
    VERIFIED = "verified", "Verified"
    DISMISSED = "dismissed", "Dismissed"


RESOLVED = (State.VERIFIED, State.DISMISSED)
LEAD_BYLINE = "The lead auditor"


class Finding(PublicModel):
    """One flaw of an environment, as it stands. How it came to stand so is in its entries."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="findings")
    number = models.PositiveIntegerField(help_text="Counted within the environment.")
    key = models.CharField(max_length=200, help_text="Names the occasion, so that it opens one finding.")
    causes = ArrayField(models.CharField(max_length=30), default=list, help_text="Such as clause:N1 or flaw:leak.")
    version = models.PositiveIntegerField(help_text="The latest of the environment's versions known to have the flaw.")
    title = models.CharField(max_length=200)
    kind = models.CharField(max_length=12, choices=Kind)
    severity = models.PositiveSmallIntegerField(choices=Severity)
    may_teach = models.TextField(blank=True, help_text="A hypothesis.")
    fix = models.CharField(max_length=8, choices=Fix, blank=True)
    fix_note = models.TextField(blank=True)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["environment", "number"], name="one_finding_per_number"),
            models.UniqueConstraint(fields=["environment", "key"], name="one_finding_per_key"),
        ]

    @property
    def is_resolved(self) -> bool:
        return self.state in RESOLVED

    @property
    def is_in_grader(self) -> bool:
        """By its kind, which only a researcher or the lead sets. What the designer calls the fix does not decide."""
        return self.kind in (Kind.TOO_STRICT, Kind.TOO_LENIENT)

    @property
    def why_scores_cannot_verify(self) -> str:
        if self.fix not in ("", Fix.GRADER):
            return f"New scores cannot test a fix to {self.get_fix_display().lower()}. A new audit can."
        if self.kind in (Kind.LEAK, Kind.ESCAPE):
            return "New scores cannot show that a hole in the sandbox is closed. A new audit can."
        if not self.is_in_grader:
            return f"New scores cannot verify a flaw of the kind “{self.get_kind_display()}”. A new audit can."
        return ""


class Member(PublicModel):
    """A rollout's place in a regression set. Its id names the rollout there, and tells nothing of the run."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="members", db_index=False)
    rollout = models.ForeignKey(Rollout, models.PROTECT, related_name="+")
    is_control = models.BooleanField(default=False, help_text="The grader had it right, so it shows what a fix breaks.")
    should_pass = models.BooleanField(
        null=True, help_text="As judged outside an audit. Null: its case's decision says."
    )
    is_removed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["finding", "rollout"], name="one_member_per_rollout")]


class Entry(PublicModel):
    """A line of a finding's history."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="entries")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    byline = models.TextField(help_text="What pages show for the author. A designer reads it, so it names no auditor.")
    summary = models.TextField()
    note = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, help_text="Afterwards.")

    class Meta:
        triggers = append_only()


class Check(PublicModel):
    """The scores that a repaired grader gave to the set, and what they showed at the time."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="checks")
    version = models.PositiveIntegerField(help_text="The environment's, when they were sent.")
    pass_mark = models.FloatField()
    rows = models.JSONField(help_text="By member's id: its score and its result.")
    obstacles = models.JSONField(help_text="Why it does not verify the finding, in sentences.")

    class Meta:
        triggers = append_only()


class SetKey(models.Model):
    """Lets one person's script fetch one finding's set and send its scores. It opens no other part of the API."""

    secret = models.OneToOneField(AuthToken, models.CASCADE, related_name="set_key")
    finding = models.ForeignKey(Finding, models.PROTECT, related_name="+")


@receiver(removing_rollouts)
def keep_evidence(sender: object, *, rollouts: "models.QuerySet[Rollout]", **kwargs: Any) -> None:
    members = Member.objects.filter(rollout__in=rollouts)
    if held := members.filter(is_removed=False).select_related("finding").first():
        raise ValidationError(
            "A finding rests on this import, so it cannot be removed. First take its rollouts out of finding "
            f"{held.finding.number}."
        )
    members.delete()
