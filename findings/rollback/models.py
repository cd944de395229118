from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from reviews.models import Audit, Stratum


class Search(models.Model):
    """A search for a run part's last clean checkpoint. Its advice is not stored: it follows from the cases."""

    audit = models.OneToOneField(Audit, models.CASCADE, related_name="search")
    is_finished = models.BooleanField(default=False, help_text="As of the last look; for the sweep alone.")
    endings = models.PositiveIntegerField(default=0, help_text="How often it has reached advice.")
    outcome = models.CharField(max_length=40, blank=True, help_text="The advice that people were last told of.")
    advanced_at = models.DateTimeField(default=timezone.now)


class SearchWindow(models.Model):
    search = models.ForeignKey(Search, models.CASCADE, related_name="windows")
    stratum = models.OneToOneField(Stratum, models.CASCADE, related_name="+")
    checkpoint_step = models.BigIntegerField(null=True, help_text="Null: the window's start stands in for one.")
    checkpoint_name = models.CharField(max_length=200, blank=True)
    rollout_ids = ArrayField(models.BigIntegerField(), help_text="As much of the stratum's order as can be needed.")
