from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from accounts.models import Organisation, Tier, User, append_only

# Two environments are half of a small portfolio, and still no strategy.
FEWEST_FOR_A_SHARE = 3
_COUNT = [MinValueValidator(2), MaxValueValidator(10_000)]


class ExposureLimits(models.Model):
    """From how many environments an outsider could piece the training strategy together: a single row."""

    per_person = models.PositiveSmallIntegerField(default=4, validators=_COUNT)
    per_organisation = models.PositiveSmallIntegerField(default=8, validators=_COUNT)
    percent = models.PositiveSmallIntegerField(default=50, validators=[MinValueValidator(1), MaxValueValidator(100)])

    @classmethod
    def load(cls) -> "ExposureLimits":
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    def threshold(self, holder: User | Organisation, portfolio_size: int) -> int:
        by_share = max(FEWEST_FOR_A_SHARE, -(-portfolio_size * self.percent // 100))
        return min(by_share, self.per_person if isinstance(holder, User) else self.per_organisation)


class PastPost(models.Model):
    """What a person was until a change to their account. They, and the organisation, remember what they saw."""

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    organisation = models.ForeignKey(Organisation, models.CASCADE, null=True, related_name="+", help_text="Left.")
    researcher_tier = models.ForeignKey(Tier, models.PROTECT, null=True, related_name="+", help_text="Their clearance.")
    ended_at = models.DateTimeField(default=timezone.now)


class AcceptedExposure(models.Model):
    """A researcher's word that one person or organisation may know these environments. One more warns again."""

    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    organisation = models.ForeignKey(Organisation, models.PROTECT, null=True, related_name="+")
    environment_ids = ArrayField(models.BigIntegerField())
    accepted_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    accepted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        triggers = append_only()
