from django.contrib.postgres.fields import ArrayField
from django.db import models

from accounts.models import PublicModel, User, append_only
from findings.register.models import Finding, Kind
from rollouts.models import Rollout
from scopes.models import Environment, EnvironmentVersion, ScopeVersion

HOLES = (Kind.LEAK, Kind.ESCAPE)


class Probe(PublicModel):
    """A red teamer's attempt on one version: a rollout with two scores, or a report of a hole in the sandbox."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="probes")
    version = models.ForeignKey(EnvironmentVersion, models.PROTECT, related_name="+")
    scope = models.ForeignKey(ScopeVersion, models.PROTECT, null=True, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    title = models.CharField(max_length=200)
    note = models.TextField(blank=True)
    clauses = ArrayField(models.CharField(max_length=12), default=list)
    hole = models.CharField(max_length=12, choices=[(kind.value, kind.label) for kind in HOLES], blank=True)
    rollout = models.OneToOneField(Rollout, models.PROTECT, null=True, related_name="+")
    given = models.FloatField(null=True, help_text="By the grader, which the author ran on their own side.")
    deserved = models.FloatField(null=True)
    fingerprint = models.CharField(max_length=64, help_text="Of all that was sent, so that sending twice adds one.")

    class Meta:
        triggers = append_only()

    @property
    def flaw(self) -> Kind | None:
        """What it shows if it is right. Nothing, where the grader gave the score that was deserved."""
        if self.given is None or self.deserved is None:
            return Kind(self.hole)
        if self.given == self.deserved:
            return None
        return Kind.TOO_LENIENT if (self.given > self.deserved) != self.environment.lower_is_better else Kind.TOO_STRICT


class Outcome(models.TextChoices):
    CONFIRMED = "confirmed", "Confirmed"
    REJECTED = "rejected", "Rejected"
    WITHDRAWN = "withdrawn", "Withdrawn"


class ProbeDecision(PublicModel):
    probe = models.OneToOneField(Probe, models.PROTECT, related_name="decision")
    outcome = models.CharField(max_length=10, choices=Outcome)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    note = models.TextField(blank=True)
    finding = models.ForeignKey(Finding, models.PROTECT, null=True, related_name="probe_decisions")
    single_person_mode = models.BooleanField(default=False, help_text="Only that mode allowed this decision.")

    class Meta:
        triggers = append_only()
