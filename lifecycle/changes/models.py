from django.db import models

from accounts.models import PublicModel, User, append_only
from accounts.trail.reads import NotedTextField
from reviews.models import Case, Ruling
from scopes.models import Environment, ScopeVersion, note_scopes


class Proposal(PublicModel):
    """A change to a learning scope that waits for a second person. Its words are in its revisions."""

    class State(models.TextChoices):
        OPEN = "open", "Waiting for approval"
        APPROVED = "approved", "Approved"
        DECLINED = "declined", "Declined"
        WITHDRAWN = "withdrawn", "Withdrawn"

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="proposals")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)
    single_person_mode = models.BooleanField(default=False, help_text="Its own author approved it.")
    result = models.ForeignKey(ScopeVersion, models.PROTECT, null=True, related_name="+")


class Revision(PublicModel):
    """The whole scope as a proposal's author wanted it at one time."""

    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="revisions")
    base = models.ForeignKey(ScopeVersion, models.PROTECT, related_name="+", help_text="The version that they edited.")
    purpose = NotedTextField()
    clauses = models.JSONField(help_text="Each clause's kind, text and key. A new clause has no key yet.")
    note = models.TextField()

    class Meta:
        ordering = ["id"]
        triggers = append_only()

    def note_read(self) -> None:
        note_scopes(self.base_id)


class Remark(PublicModel):
    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="remarks")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()

    class Meta:
        ordering = ["id"]
        triggers = append_only()


class ScopeQuestion(PublicModel):
    """Put to the designer, who reads only its text and its clause. The answer is a ruling."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="scope_questions")
    asker = models.ForeignKey(User, models.PROTECT, related_name="+")
    clause = models.CharField(max_length=12, blank=True, help_text="The nearest one, if any is near.")
    text = models.TextField()
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="+", help_text="What prompted it.")
    ruling = models.ForeignKey(Ruling, models.PROTECT, null=True, related_name="+")
