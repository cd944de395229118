import uuid

import pgtrigger
from django.db import models
from django.utils import timezone


class PublicModel(models.Model):
    """A row that a URL can name. The id is random, so it gives away neither order nor count."""

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


def append_only() -> list[pgtrigger.Trigger]:
    """For `Meta.triggers`: PostgreSQL itself refuses to change or delete a row."""
    return [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]
