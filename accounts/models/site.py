from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from accounts.models.base import append_only
from accounts.models.people import User


class Site(models.Model):
    """The installation's switches: a single row."""

    single_person_mode = models.BooleanField(default=False)

    @classmethod
    def load(cls) -> "Site":
        return cls.objects.get_or_create(pk=1)[0]


class AuditEvent(models.Model):
    """One line of the audit trail. The target is named, not linked, so the line outlives it."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    kind = models.CharField(max_length=60)
    target_type = models.CharField(max_length=40)
    target_id = models.CharField(max_length=40)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        indexes = [models.Index(fields=["kind"]), models.Index(fields=["target_id"])]
        triggers = append_only()
