from django.db import models
from django.db.models import Q

from accounts.models import Domain, PublicModel, User, append_only
from scopes.models import Environment


class Calibration(models.Model):
    """One auditor's standing in one domain. Derived: `recalibrate` rebuilds it from their answers on canaries."""

    auditor = models.ForeignKey(User, models.PROTECT, related_name="calibrations")
    domain = models.ForeignKey(Domain, models.PROTECT, related_name="+")
    counts = models.JSONField(default=dict, help_text="Per kind of answer.")
    charts = models.JSONField(default=dict, help_text="The pause rule's totals since the last reinstatement.")
    pause_due = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["auditor", "domain"], name="one_calibration_per_domain")]


class Pause(PublicModel):
    """One auditor is served nothing in one domain, by the rule or by an admin's choice, until it is lifted."""

    class Chart(models.TextChoices):
        MISSES = "misses", "Missed too many known flaws"
        FALSE_FLAGS = "false_flags", "Flagged too many clean attempts"
        ANY_ERROR = "any_error", "Too many errors of both kinds"
        UNSURE = "unsure", "Unsure or skipping too often"
        EXPERTISE = "expertise", "The work was often outside their expertise"

    class Ending(models.TextChoices):
        REINSTATED = "reinstated", "Reinstated"
        OVERTURNED = "overturned", "Withdrawn as a mistake"
        UNFOUNDED = "unfounded", "Withdrawn, since it rested on a check that was retired"

    auditor = models.ForeignKey(User, models.PROTECT, related_name="pauses")
    domain = models.ForeignKey(Domain, models.PROTECT, related_name="+")
    environment = models.ForeignKey(
        Environment, models.PROTECT, null=True, related_name="+", help_text="Whose seniors are asked to look."
    )
    chart = models.CharField(max_length=12, choices=Chart, blank=True, help_text="Blank: an admin's pause.")
    paused_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True, help_text="The admin's, which the auditor reads.")
    refreshed_at = models.DateTimeField(null=True, help_text="When they finished the refresher.")
    lifted_at = models.DateTimeField(null=True)
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lift_reason = models.TextField(blank=True)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["auditor", "domain"], condition=Q(lifted_at=None), name="one_live_pause")
        ]

    @property
    def wants_refresher(self) -> bool:
        return not (self.lifted_at or self.refreshed_at or self.chart == self.Chart.EXPERTISE)


class PauseNote(PublicModel):
    """What someone said while a pause lasted. A senior only picks a kind: their words could quote the environment."""

    class Kind(models.TextChoices):
        APPEAL = "appeal", "The auditor appealed"
        KEPT = "kept", "An admin kept the pause"
        SOUND = "sound", "A senior looked: the answers are defensible, so withdraw the pause"
        TEACHABLE = "teachable", "A senior looked: real errors, which the refresher should mend"
        UNSUITED = "unsuited", "A senior looked: the work does not suit their expertise"
        CARELESS = "careless", "A senior looked: the attempts do not seem to have been read"

    ADVICE = (Kind.SOUND, Kind.TEACHABLE, Kind.UNSUITED, Kind.CARELESS)

    pause = models.ForeignKey(Pause, models.PROTECT, related_name="notes")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        triggers = append_only()


class Feedback(PublicModel):
    """One batch. It draws on the verdicts given up to `until` that no earlier batch drew on."""

    auditor = models.ForeignKey(User, models.PROTECT, related_name="feedback")
    until = models.DateTimeField()
    read_at = models.DateTimeField(null=True)


class FeedbackItem(PublicModel):
    """Fixed when its batch is made: one that vanished on becoming a canary would give that canary away."""

    feedback = models.ForeignKey(Feedback, models.PROTECT, related_name="items")
    verdict = models.OneToOneField("reviews.Verdict", models.PROTECT, related_name="+")
    decision = models.ForeignKey("reviews.Decision", models.PROTECT, related_name="+")
    dispute = models.TextField(blank=True)
    dispute_waits = models.BooleanField(default=False, help_text="The sweep has yet to pass it on.")
    dispute_open = models.BooleanField(default=False, help_text="They have yet to be told how it ended.")

    @property
    def agrees(self) -> bool:
        return self.verdict.label == self.decision.outcome
