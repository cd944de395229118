from django.db import models
from django.db.models import Q

from accounts.models import Organisation, PublicModel, User, append_only
from reviews.models.audits import Audit
from reviews.models.work import Assignment, Concern
from scopes.models import Environment


class Duty(models.TextChoices):
    """What someone is paid for. All but an upheld concern are paid by the hour."""

    AUDITOR = "auditor", "Reviewing"
    SENIOR = "senior", "Senior work"
    TRAINING = "training", "Training"
    RESEARCHER = "researcher", "A researcher's own reviewing"
    CONCERN = "concern", "Upheld concern"


class Clock(models.Model):
    """One per person. No moment before `counted_to` can be claimed, so none is counted twice."""

    user = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="+")
    counted_to = models.DateTimeField()


class Rate(PublicModel):
    """For one person, one vendor or, with neither, everyone. It holds until a later one replaces it."""

    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    organisation = models.ForeignKey(Organisation, models.PROTECT, null=True, related_name="+")
    duty = models.CharField(max_length=10, choices=Duty, blank=True, help_text="Empty: reviewing, senior or training.")
    amount = models.DecimalField(max_digits=10, decimal_places=2)
    currency = models.CharField(max_length=3)
    starts_on = models.DateField()
    set_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(person=None) | Q(organisation=None), name="rate_for_person_or_vendor"),
            models.CheckConstraint(condition=Q(amount__gte=0), name="rate_not_negative"),
        ]
        triggers = append_only()


class HoursDispute(PublicModel):
    """Someone says that a day's hours are wrong."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    day = models.DateField()
    duty = models.CharField(max_length=10, choices=Duty)
    minutes = models.IntegerField(help_text="Missing, by the author's account. Below 0: counted too many.")
    text = models.TextField()
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)


class Stint(PublicModel):
    """A line of the ledger: time on one thing on one day, an adjustment, or an upheld concern.

    It keeps its own vendor and rate, so that a move or a new rate leaves old statements as they were.
    """

    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    organisation = models.ForeignKey(Organisation, models.PROTECT, null=True, related_name="+")
    day = models.DateField(db_index=True)
    duty = models.CharField(max_length=10, choices=Duty)
    seconds = models.IntegerField(default=0)
    estimated = models.BooleanField(default=False, help_text="From page loads, since no script ran.")
    rate = models.ForeignKey(Rate, models.PROTECT, null=True, related_name="+", help_text="Null: unknown, not free.")
    # Time stays paid when the import that it was spent on is removed.
    assignment = models.ForeignKey(Assignment, models.SET_NULL, null=True, related_name="stints")
    audit = models.ForeignKey(Audit, models.SET_NULL, null=True, related_name="+", help_text="The one that pays.")
    environment = models.ForeignKey(Environment, models.PROTECT, null=True, related_name="+")
    overhead = models.BooleanField(default=False, help_text="Spent on canaries. Only an audit's cost reads this.")
    dispute = models.OneToOneField(HoursDispute, models.PROTECT, null=True, related_name="adjustment")
    concern = models.OneToOneField(Concern, models.PROTECT, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["user", "day"], name="stint_by_person")]
