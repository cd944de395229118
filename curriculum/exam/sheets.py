"""A question as the review page's form and viewer need it."""

from functools import cached_property

from curriculum.exam import actions
from curriculum.exam.models import Question
from reviews.actions.drafts import Edit
from reviews.judgement import Judgement
from reviews.quotes import marks_of, quote_pasted
from reviews.sheets import BaseSheet
from rollouts.transcript import Transcript
from rollouts.viewer.text import Mark
from scopes.models import Clause


class QuestionSheet(BaseSheet):
    page = "question"

    def __init__(self, question: Question) -> None:
        self.question, self.case = question, question.drawn
        self.author, self.public_id = question.sitting.user, question.public_id
        self.is_open = not hasattr(question, "answer")
        if not self.is_open:
            self.start = Judgement(question.answer.label, quotes=question.answer.quotes)

    @cached_property
    def transcript(self) -> Transcript:
        return self.case.transcript()

    @cached_property
    def clauses(self) -> list[Clause]:
        return self.question.clauses()

    @cached_property
    def draft(self) -> Question:
        return self.question

    def keep(self, edit: Edit) -> Question | None:
        return actions.keep_draft(actor=self.author, question=self.question, edit=edit)

    def expected(self) -> Judgement:
        attempt = self.case.attempt
        quotes = quote_pasted(self.root, attempt.evidence, attempt.breaks[0]) if attempt.evidence else []
        return Judgement(attempt.verdict, attempt.why, attempt.breaks, quotes=quotes)

    def marks(self) -> list[Mark]:
        return super().marks() + ([] if self.is_open else marks_of(self.expected().quotes, "The course"))
