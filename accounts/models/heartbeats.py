from django.contrib.postgres.fields import ArrayField
from django.db import models


class Heartbeat(models.Model):
    """When a process last showed life, or a sweep last finished. Not in Redis, whose death it must outlive."""

    class Kind(models.TextChoices):
        WORKER = "worker"
        SCHEDULER = "scheduler"
        SWEEP = "sweep"

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.TextField()
    queues = ArrayField(models.TextField(), default=list, help_text="Those that a worker takes jobs from.")
    at = models.DateTimeField(help_text="By the database's clock, since machines' clocks differ.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="one_heartbeat_each")]


class BacklogSample(models.Model):
    """How much work was waiting in one recent minute, to tell a growing backlog from a busy moment."""

    minute = models.DateTimeField(primary_key=True)
    waiting = models.JSONField()
