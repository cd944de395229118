import hmac
import json
from decimal import Decimal

import pgtrigger
from django.contrib.postgres.indexes import OpClass
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.fields.json import KT
from django.utils import timezone

from accounts.models.people import User
from accounts.secrets import keys_for


class AuditEvent(models.Model):
    """One line of the audit trail. The target is named, not linked, so the line outlives it."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=60)
    target_type = models.CharField(max_length=40)
    target_id = models.CharField(max_length=40)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    signature = models.BinaryField(null=True, help_text="Shows that the site wrote it, before the sweep gets to it.")
    # Set once, by the sweep.
    number = models.BigIntegerField(null=True, unique=True, help_text="Its place in the chain.")
    link = models.BinaryField(null=True, help_text="A keyed hash of this line and of the link before it.")

    class Meta:
        indexes = [
            models.Index(fields=["at", "id"], name="trail_by_time"),
            models.Index(fields=["kind", "at"], name="trail_by_kind"),
            models.Index(fields=["actor", "at"], name="trail_by_actor"),
            models.Index(OpClass("target_id", "varchar_pattern_ops"), "at", name="trail_by_target"),
            models.Index(OpClass(KT("details__environment"), "text_pattern_ops"), name="trail_by_environment"),
        ]
        triggers = [
            pgtrigger.Protect(name="never_deleted", operation=pgtrigger.Delete),
            pgtrigger.ReadOnly(name="never_changed", exclude=["number", "link"]),
            pgtrigger.Protect(
                name="chained_once", operation=pgtrigger.Update, condition=pgtrigger.Q(old__number__isnull=False)
            ),
        ]


def content_of(event: AuditEvent) -> bytes:
    """The same before and after a trip through PostgreSQL, which reorders keys and respells numbers."""
    details = json.loads(json.dumps(event.details, cls=DjangoJSONEncoder), parse_float=_number)
    said = [event.at.timestamp(), event.actor_id, event.kind, event.target_type, event.target_id, details]
    return json.dumps(said, sort_keys=True).encode()


def signature_of(event: AuditEvent) -> bytes:
    return hmac.digest(keys_for("trail.line")[0], content_of(event), "sha256")


def _number(spelled: str) -> float | int:
    return int(Decimal(spelled)) if float(spelled).is_integer() else float(spelled)
