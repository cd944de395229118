from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from accounts.models import Tier


class AssistantEndpoint(models.Model):
    """The one place to which transcripts may be sent. Without this row, nothing is."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    address = models.CharField(max_length=500)
    model = models.CharField(max_length=200)
    sealed_key = models.TextField(blank=True)
    context_tokens = models.PositiveIntegerField(
        default=8192, validators=[MinValueValidator(2048), MaxValueValidator(2_000_000)]
    )
    seconds = models.PositiveSmallIntegerField(default=30, validators=[MinValueValidator(1), MaxValueValidator(120)])
    highest_tier = models.ForeignKey(Tier, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_assistant_endpoint")]
