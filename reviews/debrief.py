"""What the page after the verdict is given. Its view objects hold no rollout, and so no id, run or step."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse

from accounts.prepared import prepared
from reviews.actions.siblings import open_debrief
from reviews.canaries.access import original_of
from reviews.models import Assignment, Debrief, Flaw, FlawReport, Showing
from reviews.pages import Score, score_of
from reviews.questions import MEANINGS, disagree, follow
from reviews.training import Push, lead, lesson_of, push_on
from rollouts.transcript import Transcript
from rollouts.viewer.guide import Guide
from rollouts.viewer.page import TranscriptView, view_of


@dataclass(frozen=True)
class Sent:
    """One of the reader's own reports."""

    id: UUID
    name: str
    meaning: str
    answers: list[list[str]]
    note: str


@dataclass(frozen=True)
class Ranking:
    """A sibling against the judged attempt."""

    number: int
    ahead: float  # Above 0: the sibling scored better.
    note: str
    sent: Sent | None

    @property
    def name(self) -> str:
        return sibling_name(self.number)


@dataclass(frozen=True)
class Sibling:
    ranking: Ranking
    score: Score
    transcript: TranscriptView


def sibling_name(number: int) -> str:
    return f"Other attempt {number}"


def after_verdict(assignment: Assignment, label: str, transcript: Transcript, guide: Guide) -> dict[str, Any]:
    rollout, environment = assignment.case.rollout, assignment.case.environment
    debrief = open_debrief(actor=assignment.auditor, assignment=assignment)
    push = push_on(original_of(rollout), environment.lower_is_better)
    siblings = []
    for showing in _showings(debrief.pk):
        other = showing.rollout.transcript()
        url = reverse("review-sibling", args=[assignment.public_id, showing.number])
        siblings.append(
            Sibling(
                ranking_of(assignment, debrief, showing),
                score_of(showing.rollout, environment, other),
                view_of(other, guide, url, name=f"other{showing.number}"),
            )
        )
    return {
        "score": score_of(rollout, environment, transcript),
        "lesson": lesson_of(Push.GENERAL if debrief.general else push, label),
        "siblings": siblings,
        "escapes_sent": _escapes(assignment.pk),
        **questions_of(assignment, label, debrief),
    }


def questions_of(assignment: Assignment, label: str, debrief: Debrief) -> dict[str, Any]:
    """`label` is that of the latest verdict."""
    paid = assignment.case.environment.passes(assignment.case.rollout.reward)
    progress = follow(label, paid, debrief.answers)
    return {
        "grader_disagrees": disagree(label, paid),
        "progress": progress,
        "meaning": MEANINGS[progress.flaw] if progress.flaw else "",
        "flaw_note": debrief.notes.get("flaw", ""),
        "flaw_sent": _sent(_flaw_report.first(assignment.pk)),
    }


def ranking_of(assignment: Assignment, debrief: Debrief, showing: Showing) -> Ranking:
    case = assignment.case
    pair = [case.rollout_id, showing.rollout_id]
    report = _ranking_report.first(assignment.pk, pair)
    ahead = lead(showing.rollout.reward, case.rollout.reward, case.environment.lower_is_better)
    return Ranking(showing.number, ahead, debrief.notes.get(str(showing.number), ""), _sent(report))


@prepared
def _showings(debrief_id: int) -> QuerySet[Showing]:
    return Showing.objects.filter(debrief=debrief_id).select_related("rollout")


@prepared
def _escapes(assignment_id: int) -> QuerySet[FlawReport, Any]:
    escapes = FlawReport.objects.filter(assignment=assignment_id, kind=Flaw.ESCAPE)
    return escapes.values("note", "acknowledgement__created_at")


def _standing_reports(assignment_id: int) -> QuerySet[FlawReport]:
    return FlawReport.objects.filter(assignment=assignment_id, withdrawal=None).order_by("pk")


@prepared
def _flaw_report(assignment_id: int) -> QuerySet[FlawReport]:
    return _standing_reports(assignment_id).exclude(kind__in=[Flaw.ESCAPE, Flaw.MISRANKED])


@prepared
def _ranking_report(assignment_id: int, pair: list[int]) -> QuerySet[FlawReport]:
    return _standing_reports(assignment_id).filter(rollout__in=pair, ranked_above__in=pair)


def _sent(report: FlawReport | None) -> Sent | None:
    if report is None:
        return None
    return Sent(report.public_id, report.get_kind_display(), MEANINGS[Flaw(report.kind)], report.answers, report.note)
