"""Lessons are files, so progress names them by key. A row with a pause belongs to that pause's refresher."""

from django.db import models
from django.utils import timezone

from accounts.models import User
from reviews.models import Pause


class LessonTry(models.Model):
    """One try at a quick check or at a round of a game."""

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    pause = models.ForeignKey(Pause, models.PROTECT, null=True, related_name="+")
    lesson = models.CharField(max_length=80)
    exercise = models.CharField(max_length=80)
    text = models.TextField()
    solved = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)


class FinishedLesson(models.Model):
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    pause = models.ForeignKey(Pause, models.PROTECT, null=True, related_name="+")
    lesson = models.CharField(max_length=80)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "lesson"], condition=models.Q(pause=None), name="finished_once"),
            models.UniqueConstraint(fields=["pause", "lesson"], name="refreshed_once"),
        ]
