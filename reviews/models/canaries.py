from django.db import models
from django.db.models import Q

from accounts.models import PublicModel, User
from reviews.models.cases import Case


class Canary(PublicModel):
    """A rollout whose verdict a senior has confirmed, served as ordinary work."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="canaries")
    flawed = models.BooleanField()
    confirmed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    retired_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case"], condition=Q(retired_at=None), name="one_live_canary")]
