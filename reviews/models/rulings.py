from django.db import models

from accounts.models import PublicModel, User, append_only
from accounts.trail.reads import NotedTextField
from scopes.models import Environment, note_scopes_of


class Ruling(PublicModel):
    """How a clause applies to a kind of edge case. It names no case, since auditors read it and may yet meet that."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="rulings")
    clause = models.CharField(max_length=12, help_text="The key, which outlives a scope's versions.")
    text = NotedTextField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        triggers = append_only()

    def note_read(self) -> None:
        note_scopes_of(self.environment_id)


class RulingWithdrawal(PublicModel):
    ruling = models.OneToOneField(Ruling, models.PROTECT, related_name="withdrawal")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        triggers = append_only()
