from django.db import models

from accounts.models.base import PublicModel
from accounts.models.people import User


class Notification(PublicModel):
    """A pointer to a page. It holds nothing confidential, so it is safe to e-mail and to keep after access ends."""

    user = models.ForeignKey(User, models.PROTECT, related_name="notifications")
    key = models.CharField(max_length=160, help_text="Names the occasion, so that nobody is told of it twice.")
    headline = models.CharField(max_length=200)
    path = models.CharField(max_length=300)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="told_once")]
