"""A sheet is one person's judgement form about one rollout: a verdict, a change of mind, a decision or a canary."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol
from uuid import UUID

from django.db.models import QuerySet
from django.http import QueryDict
from django.urls import reverse

from accounts.models import User
from accounts.prepared import prepared
from reviews.actions.drafts import Edit, drafts_of, save_draft
from reviews.judgement import Judgement, clauses_of, pooled
from reviews.models import Assignment, Case, Draft, Escalation, Verdict
from reviews.pages import Opinion, opinions_on
from reviews.quotes import Quote, marks_of, readable
from rollouts.guides.lookup import guide_for
from rollouts.models import Rollout
from rollouts.transcript import Transcript
from rollouts.viewer.guide import Guide
from rollouts.viewer.page import TranscriptView, view_of
from rollouts.viewer.passages import Section
from rollouts.viewer.text import Mark
from scopes.models import Clause, ScopeVersion

BLANK = Judgement("")


class Unsent(Protocol):
    """A stored draft."""

    @property
    def fields(self) -> str: ...
    @property
    def tab(self) -> str: ...
    @property
    def edit(self) -> int: ...


class BaseSheet(ABC):
    """All that the form and the viewer need. The course's cases are sheets too, with no rollout behind them."""

    author: User
    page: str  # The name of its page's URL, after which those of its parts are named.
    public_id: UUID
    is_open: bool = True
    start: Judgement = BLANK  # What the form holds until there is a draft.

    @cached_property
    @abstractmethod
    def transcript(self) -> Transcript: ...

    @cached_property
    @abstractmethod
    def clauses(self) -> list[Clause]: ...

    @cached_property
    @abstractmethod
    def draft(self) -> Unsent: ...

    @abstractmethod
    def keep(self, edit: Edit) -> Unsent | None:
        """Saves the draft, or returns the stored one if it holds something that this tab has not seen."""

    def guide(self) -> Guide:
        return Guide()

    def left_undone_before(self) -> list[str]:
        return [self.start.left_undone]

    @cached_property
    def root(self) -> Section:
        return Section(self.transcript.messages)

    def url(self, pattern: str) -> str:
        return reverse(pattern.format(self.page), args=[self.public_id])

    def answers(self) -> dict[str, object]:
        """What the form opens with."""
        if not self.draft.fields:
            return vars(self.start) | {"quotes": [quote.token for quote in self.start.quotes]}
        typed = QueryDict(self.draft.fields)
        return {**typed.dict(), "clauses": typed.getlist("clauses"), "quotes": typed.getlist("quotes")}

    def verified(self, tokens: Sequence[str]) -> list[Quote]:
        return [quote for quote in readable(tokens) if quote.is_in(self.root)]

    def own_quotes(self) -> Sequence[Quote]:
        return self.verified(QueryDict(self.draft.fields).getlist("quotes")) if self.draft.fields else self.start.quotes

    def marks(self) -> list[Mark]:
        return marks_of(self.own_quotes(), "You")

    def view(self) -> TranscriptView:
        return view_of(self.transcript, self.guide(), self.url("{}-transcript"), self.marks())


@dataclass
class Sheet(BaseSheet):
    author: User
    rollout: Rollout
    scope: ScopeVersion
    purpose: Draft.Purpose
    page: str
    public_id: UUID
    is_open: bool = True
    start: Judgement = BLANK
    opinions: Sequence[Opinion] = ()
    verdict: Verdict | None = None  # Its author's latest, on an assignment.

    @cached_property
    def transcript(self) -> Transcript:
        return self.rollout.transcript()

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.scope.pk)

    @cached_property
    def draft(self) -> Draft:
        stored = _draft.first(self.author, self.rollout.pk, self.purpose)
        return stored or Draft(author=self.author, rollout=self.rollout, purpose=self.purpose)

    def keep(self, edit: Edit) -> Draft | None:
        return save_draft(actor=self.author, rollout=self.rollout, purpose=self.purpose, edit=edit)

    def guide(self) -> Guide:
        return self._guide

    @cached_property
    def _guide(self) -> Guide:
        return guide_for(self.scope.environment)

    def left_undone_before(self) -> list[str]:
        own = Verdict.objects.filter(assignment__auditor=self.author, assignment__case__rollout=self.rollout)
        return [self.start.left_undone, *own.values_list("left_undone", flat=True)]

    def marks(self) -> list[Mark]:
        """Everyone's quotes. One that was adopted from a reviewer keeps only that reviewer's name."""
        marks: list[Mark] = []
        theirs: set[Quote] = set()
        for opinion in self.opinions:
            quotes = dict.fromkeys(quote for verdict in opinion.verdicts for quote in verdict.quotes)
            marks += marks_of(quotes, opinion.alias)
            theirs |= quotes.keys()
        by = "Decision" if self.purpose == Draft.Purpose.DECISION and not self.is_open else "You"
        return marks + marks_of((quote for quote in self.own_quotes() if quote not in theirs), by)


_draft = prepared(drafts_of)


@prepared
def latest_verdict(assignment_id: int) -> QuerySet[Verdict]:
    return Verdict.objects.filter(assignment=assignment_id).order_by("-revision")[:1]


def sheet_of_assignment(assignment: Assignment, changing: bool | None = None) -> Sheet:
    """`changing` says which of its two forms a request came from. By default it is the one that is due."""
    latest = latest_verdict.first(assignment.pk) if assignment.state == Assignment.State.DONE else None
    changing = latest is not None if changing is None else changing
    return Sheet(
        assignment.auditor,
        assignment.case.rollout,
        assignment.scope,
        Draft.Purpose.CHANGE if changing else Draft.Purpose.VERDICT,
        "review",
        assignment.public_id,
        is_open=changing == (latest is not None) and assignment.state != Assignment.State.SKIPPED,
        start=replace(Judgement.of(latest), reason="") if latest else BLANK,
        verdict=latest,
    )


def sheet_of_escalation(user: User, escalation: Escalation) -> Sheet:
    case, start = escalation.case, BLANK
    opinions = opinions_on(case)
    if escalation.closed_at and case.decision:
        start = Judgement.of(case.decision)
    elif escalation.unanimous_for:
        heard = [verdict for opinion in opinions if not opinion.voided for verdict in opinion.verdicts]
        start = pooled(heard, escalation.unanimous_for)
    is_open = escalation.closed_at is None
    purpose = Draft.Purpose.DECISION
    return Sheet(user, case.rollout, case.scope, purpose, "escalation", escalation.public_id, is_open, start, opinions)


def sheet_of_canary(user: User, rollout: Rollout, scope: ScopeVersion) -> Sheet:
    sheet = Sheet(user, rollout, scope, Draft.Purpose.CANARY, "canary", rollout.public_id)
    case = Case.objects.filter(rollout=rollout).select_related("decision").first()
    if case and case.decision:
        sheet.start, sheet.opinions = Judgement.of(case.decision), opinions_on(case)
    return sheet
