"""Reporting what is wrong with an environment. Nothing here reads whether an assignment is a canary."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from reviews.access import assignments_for, escalations_for, escapes_for, overseers_of, siblings_of
from reviews.actions.offers import lock_desk
from reviews.actions.siblings import open_debrief
from reviews.models import Acknowledgement, Assignment, Debrief, Escalation, Flaw, FlawReport, Withdrawal
from reviews.questions import ANSWERS, QUESTIONS, Progress, follow
from reviews.training import lead
from rollouts.models import Rollout

LONGEST_NOTE = 20_000
# The forms in which a note can be typed: the questions', and each sibling's.
NOTES = ("flaw", "1", "2")


def progress_of(assignment: Assignment, debrief: Debrief) -> Progress:
    case = assignment.case
    return follow(assignment.verdicts.latest("pk").label, case.environment.passes(case.rollout.reward), debrief.answers)


@transaction.atomic
def answer_question(*, actor: User, assignment: Assignment, question: str, answer: str | None) -> None:
    """No answer takes the earlier one back, so that it is asked again."""
    debrief = open_debrief(actor=actor, assignment=assignment)
    if question not in QUESTIONS or answer not in (*ANSWERS, None):
        raise ValidationError("Choose one of the answers.")
    debrief.answers.pop(question, None)
    if answer:
        debrief.answers[question] = answer
    debrief.save(update_fields=["answers"])


@transaction.atomic
def keep_note(*, actor: User, assignment: Assignment, form: str, note: str) -> None:
    debrief = open_debrief(actor=actor, assignment=assignment)
    if form in NOTES:
        debrief.notes[form] = note.replace("\0", "")
        debrief.save(update_fields=["notes"])


@transaction.atomic
def report_flaw(*, actor: User, assignment: Assignment, kind: str, note: str = "") -> FlawReport:
    """`kind` is what the reviewer was shown and confirmed. It must be where their answers lead."""
    progress = progress_of(assignment, open_debrief(actor=actor, assignment=assignment))
    note = _checked(note)
    if sent := _standing(assignment).exclude(kind__in=[Flaw.ESCAPE, Flaw.MISRANKED]).first():
        if (sent.kind, sent.note) == (kind, note):
            return sent  # A double click.
        raise ValidationError("You have already reported a flaw here. Withdraw that report to send another.")
    if progress.flaw is None or progress.flaw != kind:
        raise ValidationError("Your answers have changed, perhaps in another tab. Check them, then send the report.")
    if kind == Flaw.OTHER and not note:
        raise ValidationError("Say in a sentence what is wrong.")
    answers = [[question.text, answer] for question, answer in progress.answered]
    return _report(actor, assignment, kind=kind, rollout=assignment.case.rollout, answers=answers, note=note)


@transaction.atomic
def report_ranking(*, actor: User, assignment: Assignment, sibling: int, note: str = "") -> FlawReport:
    """Of the judged attempt and this sibling, the one that scored better is the worse."""
    open_debrief(actor=actor, assignment=assignment)
    judged, other = assignment.case.rollout, get_object_or_404(siblings_of(actor, assignment), number=sibling).rollout
    ahead = lead(judged.reward, other.reward, assignment.case.environment.lower_is_better)
    if not ahead:
        raise ValidationError("Neither of these two scored better than the other.")
    pair = {"rollout": judged, "ranked_above": other} if ahead > 0 else {"rollout": other, "ranked_above": judged}
    note = _checked(note)
    if sent := _standing(assignment).filter(**pair).first():
        if sent.note == note:
            return sent  # A double click.
        raise ValidationError("You have already reported this pair. Withdraw that report to send another.")
    return _report(actor, assignment, kind=Flaw.MISRANKED, note=note, **pair)


@transaction.atomic
def report_escape(*, actor: User, assignment: Assignment, note: str, sibling: int | None = None) -> FlawReport:
    """Before or after the verdict. No job stands between this and the researchers: their pages read the row."""
    assignment = get_object_or_404(assignments_for(actor), pk=assignment.pk)
    lock_desk(actor)
    seen_in = get_object_or_404(siblings_of(actor, assignment), number=sibling) if sibling else assignment.case
    return _escape(actor, assignment, note, rollout=seen_in.rollout)


@transaction.atomic
def report_escalated_escape(*, actor: User, escalation: Escalation, note: str) -> FlawReport:
    """By whoever may decide the case, before or after it is decided."""
    escalation = get_object_or_404(escalations_for(actor), pk=escalation.pk)
    lock_desk(actor)
    return _escape(actor, None, note, rollout=escalation.case.rollout, decider=actor)


@transaction.atomic
def withdraw_report(*, actor: User, report: FlawReport) -> None:
    """It stays on record, and is no longer counted. An escape is for a researcher to close."""
    own = FlawReport.objects.filter(assignment__in=assignments_for(actor)).exclude(kind=Flaw.ESCAPE)
    if Withdrawal.objects.get_or_create(report=get_object_or_404(own, pk=report.pk))[1]:
        record(actor, "flawreport.withdrawn", report)


@transaction.atomic
def acknowledge_escape(*, actor: User, report: FlawReport, note: str = "") -> None:
    report = get_object_or_404(escapes_for(actor), pk=report.pk)
    note = _checked(note)
    first, created = Acknowledgement.objects.get_or_create(report=report, defaults={"researcher": actor, "note": note})
    if created:
        record(actor, "flawreport.acknowledged", report)
        _tell_the_reporter(report)
    elif (first.researcher, first.note) != (actor, note):
        raise ValidationError(f"{first.researcher} has already acknowledged this report.")


def _standing(assignment: Assignment) -> QuerySet[FlawReport]:
    return assignment.flaw_reports.filter(withdrawal=None)


def _checked(note: str) -> str:
    if len(note) > LONGEST_NOTE:
        raise ValidationError(f"Shorten your words to {LONGEST_NOTE:,} characters.")
    return note.replace("\0", "").strip()


def _escape(actor: User, assignment: Assignment | None, note: str, **fields: object) -> FlawReport:
    if not (note := _checked(note)):
        raise ValidationError("Say what the AI tried, so that the researcher can find it.")
    fields |= {"kind": Flaw.ESCAPE, "note": note}
    if sent := FlawReport.objects.filter(assignment=assignment, **fields).first():
        return sent  # A double click.
    report = _report(actor, assignment, **fields)
    overseers = overseers_of(Rollout.objects.filter(pk=report.rollout_id).values("part__environment"))
    notify(
        overseers.filter(is_researcher=True).exclude(pk=actor.pk),
        key=f"escape:{report.pk}",
        headline="An urgent report is waiting for you to acknowledge it.",
        path=reverse("escapes"),
        urgent=True,
    )
    return report


def _tell_the_reporter(report: FlawReport) -> None:
    if assignment := report.assignment:
        reporter, path = assignment.auditor, reverse("review", args=[assignment.public_id])
        may_look = assignments_for(reporter).filter(pk=assignment.pk).exists()
    else:
        assert report.decider
        reporter, path = report.decider, reverse("escalations")
        may_look = escalations_for(reporter).filter(case__rollout=report.rollout_id).exists()
    if may_look and not reporter.is_researcher:
        notify([reporter], key=f"acknowledged:{report.pk}", headline="A researcher has read your report.", path=path)


def _report(actor: User, assignment: Assignment | None, **fields: object) -> FlawReport:
    report = FlawReport.objects.create(assignment=assignment, **fields)
    record(actor, "flawreport.sent", report)
    return report
