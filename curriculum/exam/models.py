import msgspec
from django.contrib.postgres.fields import ArrayField
from django.db import models

from accounts.models import User
from accounts.models.base import PublicModel, append_only
from curriculum.exam.cases import Case
from curriculum.exam.marking import Marks, mark
from reviews.models import Label, UnsureReason
from reviews.models.evidence import Evidence
from scopes.models import Clause, ClauseKind


class Sitting(PublicModel):
    """One round of practice, or one try at the exam."""

    class Kind(models.TextChoices):
        PRACTICE = "practice"
        EXAM = "exam"

    user = models.ForeignKey(User, models.PROTECT, related_name="sittings")
    kind = models.CharField(max_length=8, choices=Kind)
    finished_at = models.DateTimeField(null=True)
    passed = models.BooleanField(default=False)
    retry_allowed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "kind"], condition=models.Q(finished_at=None), name="one_open_sitting"
            )
        ]

    def marks(self) -> Marks:
        """Of a finished sitting. Prefetch `questions__answer`."""
        return mark((question.drawn, question.answer.label) for question in self.questions.all())


class Question(PublicModel):
    """One case in one sitting. Its id is made at the draw, so it says nothing of the case."""

    sitting = models.ForeignKey(Sitting, models.PROTECT, related_name="questions", db_index=False)
    position = models.PositiveSmallIntegerField()
    case = models.JSONField(help_text="A copy, so that a change to the bank alters no sitting.")
    # The unsent form, as in a review's Draft.
    fields = models.TextField(blank=True)
    tab = models.CharField(max_length=40, blank=True)
    edit = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["sitting", "position"], name="one_question_per_position")]

    @property
    def drawn(self) -> Case:
        return msgspec.convert(self.case, Case)

    def clauses(self) -> list[Clause]:
        """Never saved: the course's scopes belong to no environment."""
        scope = self.drawn.scope
        kinds = {
            ClauseKind.REINFORCE: scope.reinforce,
            ClauseKind.NEVER: scope.never,
            ClauseKind.RULING: scope.edge_cases,
        }
        return [
            Clause(key=key, kind=kind.value, text=texts[key]) for kind, texts in kinds.items() for key in sorted(texts)
        ]


class Answer(PublicModel, Evidence):
    question = models.OneToOneField(Question, models.PROTECT, related_name="answer")
    label = models.CharField(max_length=12, choices=Label)
    unsure_reason = models.CharField(max_length=20, choices=UnsureReason, blank=True)
    clauses = ArrayField(models.CharField(max_length=12), default=list)
    reason = models.TextField(blank=True)

    class Meta:
        triggers = append_only()
