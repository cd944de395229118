from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models.base import PublicModel
from accounts.models.people import User


class Notification(PublicModel):
    """A pointer to a page. It holds nothing confidential, so it is safe to e-mail and to keep after access ends."""

    user = models.ForeignKey(User, models.PROTECT, related_name="notifications")
    key = models.CharField(max_length=160, help_text="Names the occasion, so that nobody is told of it twice.")
    headline = models.CharField(max_length=200)
    path = models.CharField(max_length=300)
    urgent = models.BooleanField(default=False, help_text="Its e-mail does not wait for the next batch.")
    read_at = models.DateTimeField(null=True)
    mailed_at = models.DateTimeField(null=True, help_text="Set only once the mail server has taken it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="told_once")]
        indexes = [models.Index(fields=["user"], condition=Q(read_at=None), name="notification_unread")]


class Mailbox(models.Model):
    """One person's choice about e-mail, and how sending to them is going."""

    user = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="mailbox")
    wants_email = models.BooleanField(default=True)
    sent_at = models.DateTimeField(null=True)
    next_try_at = models.DateTimeField(default=timezone.now, help_text="Ahead while sending, and after a failure.")
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)
