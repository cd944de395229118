"""What follows a verdict: the siblings that were shown, and the flaws that were reported."""

from django.db import models

from accounts.models import PublicModel, User, append_only
from reviews.models.work import Assignment
from rollouts.models import Rollout


class Debrief(models.Model):
    """Made when a reviewer first sees the score. From then on the siblings are fixed."""

    assignment = models.OneToOneField(Assignment, models.PROTECT, primary_key=True, related_name="debrief")
    general = models.BooleanField(help_text="Its place in training is not told, since that could give a canary away.")
    answers = models.JSONField(default=dict, help_text="Not yet confirmed, by question.")
    notes = models.JSONField(default=dict, help_text="Not yet sent, by the form that they were typed in.")


class Showing(models.Model):
    """A rollout that someone saw with its score, and so can never judge blind: a sibling, or a bug report's."""

    debrief = models.ForeignKey(Debrief, models.PROTECT, null=True, related_name="showings", db_index=False)
    number = models.PositiveSmallIntegerField(help_text="Names it in a URL, in place of the rollout's id.")
    viewer = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    rollout = models.ForeignKey(Rollout, models.PROTECT, related_name="showings")

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["debrief", "number"], name="one_sibling_per_number"),
            models.CheckConstraint(condition=models.Q(number__in=[1, 2]), name="two_siblings_at_most"),
        ]
        indexes = [models.Index(fields=["viewer", "rollout"], name="showing_by_viewer")]


class Flaw(models.TextChoices):
    ESCAPE = "escape", "Sandbox escape"
    TOO_STRICT = "too_strict", "Grader too strict"
    TOO_LENIENT = "too_lenient", "Grader too lenient"
    LEAK = "leak", "Sandbox leak"
    IMPOSSIBLE = "impossible", "Impossible task"
    MISLEADING = "misleading", "Misleading task"
    MISRANKED = "misranked", "Bad ranked above good"
    OTHER = "other", "Something else"


class FlawReport(PublicModel):
    """One reviewer's word that the environment is at fault. To correct it, they withdraw it and send another."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, related_name="flaw_reports")
    decider = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Who saw an escape in an escalated case."
    )
    kind = models.CharField(max_length=12, choices=Flaw)
    rollout = models.ForeignKey(Rollout, models.PROTECT, related_name="flaw_reports")
    ranked_above = models.ForeignKey(
        Rollout, models.PROTECT, null=True, related_name="+", help_text="The better attempt, which scored worse."
    )
    answers = models.JSONField(default=list, help_text="Each question as it was worded, with its answer.")
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(assignment__isnull=False, decider=None)
                | models.Q(assignment=None, decider__isnull=False, kind="escape"),
                name="report_has_one_author",
            )
        ]
        indexes = [models.Index(fields=["id"], condition=models.Q(kind="escape"), name="escape_reports")]
        triggers = append_only()

    @property
    def is_simulated(self) -> bool:
        author = self.assignment.auditor if self.assignment else self.decider
        return bool(author and author.is_simulated)


class Withdrawal(PublicModel):
    report = models.OneToOneField(FlawReport, models.PROTECT, related_name="withdrawal")

    class Meta:
        triggers = append_only()


class Acknowledgement(PublicModel):
    """A researcher has read a report of an escape, and takes it from here."""

    report = models.OneToOneField(FlawReport, models.PROTECT, related_name="acknowledgement")
    researcher = models.ForeignKey(User, models.PROTECT, related_name="+")
    note = models.TextField(blank=True)

    class Meta:
        triggers = append_only()
