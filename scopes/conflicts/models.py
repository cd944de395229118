from django.db import models


class Party(models.Model):
    """An organisation that an environment concerns: who built it, whose product it imitates, who could gain from it."""

    environment = models.ForeignKey("scopes.Environment", models.PROTECT, related_name="parties")
    name = models.CharField(max_length=120)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["environment", "name"], name="party_named_once")]


class EndedByConflict(models.Model):
    """Why a grant was revoked. Not in the trail, which admins read without clearance."""

    grant = models.OneToOneField("scopes.Grant", models.PROTECT, related_name="conflict")
    cause = models.TextField()
