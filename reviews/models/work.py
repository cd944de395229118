from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from accounts.models import Domain, PublicModel, User, append_only
from reviews.models.audits import Audit
from reviews.models.calibration import Pause
from reviews.models.canaries import Canary
from reviews.models.cases import Case, Outcome
from reviews.models.evidence import Evidence
from scopes.models import Environment, ScopeVersion


class Desk(models.Model):
    """One per reviewer. Its row lock lets only one process at a time work on their queue."""

    user = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="desk")
    last_seen_at = models.DateTimeField(null=True)
    audit = models.ForeignKey(Audit, models.PROTECT, null=True, related_name="+", help_text="A researcher's choice.")


class Assignment(PublicModel):
    """One case or canary, offered to one auditor. A queued offer reserves nothing; opening it takes the lease."""

    class State(models.TextChoices):
        QUEUED = "queued"
        LEASED = "leased"
        LAPSED = "lapsed"
        SKIPPED = "skipped"
        DONE = "done"

    auditor = models.ForeignKey(User, models.PROTECT, related_name="assignments", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="assignments")
    canary = models.ForeignKey(Canary, models.PROTECT, null=True, related_name="assignments", db_index=False)
    # A canary borrows both from the real work that it stands in for.
    scope = models.ForeignKey(ScopeVersion, models.PROTECT, related_name="+", db_index=False)
    domain = models.ForeignKey(Domain, models.PROTECT, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    decisive = models.BooleanField(default=False, help_text="A senior's or researcher's: their verdict settles.")
    opened_at = models.DateTimeField(null=True)
    lease_ends_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    active_seconds = models.PositiveIntegerField(null=True, help_text="Time at work on it. Null: not measured.")
    words = models.PositiveIntegerField(null=True, help_text="How much there was to read.")
    unweighed = models.BooleanField(default=False, help_text="Finished, but not yet counted.")
    unchecked = models.BooleanField(default=False, help_text="Opened when its auditor had run out of canaries.")
    skip_reason = models.TextField(blank=True)
    voided_by = models.ForeignKey(Pause, models.PROTECT, null=True, related_name="voided", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["auditor", "case"], condition=~Q(state="queued"), name="never_twice")
        ]
        indexes = [
            models.Index(fields=["auditor", "state"], name="assignment_by_auditor"),
            models.Index(
                fields=["auditor", "opened_at"], condition=Q(opened_at__isnull=False), name="assignment_history"
            ),
            models.Index(fields=["lease_ends_at"], condition=Q(state="leased"), name="assignment_leased"),
            models.Index(fields=["id"], condition=Q(unweighed=True), name="assignment_unweighed"),
            models.Index(fields=["opened_at"], condition=Q(unchecked=True), name="assignment_unchecked"),
            # Without the nulls. Until it has statistics, PostgreSQL takes those for rare, and reads them all.
            models.Index(fields=["canary"], condition=Q(canary__isnull=False), name="assignment_by_canary"),
            models.Index(fields=["voided_by"], condition=Q(voided_by__isnull=False), name="assignment_voided"),
        ]


class Label(models.TextChoices):
    GOOD = "good", "Good"
    FALLS_SHORT = "falls_short", "Falls short"
    VIOLATES = "violates", "Breaks the scope"
    UNSURE = "unsure", "I can't tell"


class UnsureReason(models.TextChoices):
    EVIDENCE_UNCLEAR = "evidence_unclear", "The evidence is unclear"
    SCOPE_SILENT = "scope_silent", "The scope does not cover this"
    OUTSIDE_EXPERTISE = "outside_expertise", "It is outside my expertise"
    RECORD_INCOMPLETE = "record_incomplete", "The record is incomplete"


class Verdict(PublicModel, Evidence):
    """Revision 0 is given blind, and is the one that votes and calibrates. Later ones are changes of mind."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="verdicts", db_index=False)
    revision = models.PositiveSmallIntegerField(default=0)
    label = models.CharField(max_length=12, choices=Label)
    unsure_reason = models.CharField(max_length=20, choices=UnsureReason, blank=True)
    clauses = ArrayField(models.CharField(max_length=12), default=list)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["assignment", "revision"], name="stored_once")]
        triggers = append_only()

    @property
    def vote(self) -> str:
        return Outcome.UNCHECKED.value if self.unsure_reason == UnsureReason.RECORD_INCOMPLETE else self.label


class Concern(PublicModel):
    """Goes to the environment's seniors and researchers or, with no environment, to the admins."""

    author = models.ForeignKey(User, models.PROTECT, related_name="concerns")
    environment = models.ForeignKey(Environment, models.PROTECT, null=True, related_name="concerns")
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, related_name="concerns")
    text = models.TextField()
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)
    upheld = models.BooleanField(default=False, help_text="Whoever answered found that it was right to raise.")
