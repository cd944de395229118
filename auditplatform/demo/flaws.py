"""Simulated auditors answer the questions after their verdicts, and one of them reports an escape."""

from collections import Counter
from collections.abc import Iterable

from accounts.models import User
from auditplatform.demo.dosing import OUTSIDE
from auditplatform.simulation.team import Team
from reviews.actions import flaws
from reviews.actions.siblings import open_debrief
from reviews.models import Assignment, Flaw, Label, Outcome
from reviews.training import lead

EACH_KIND = 4
# By the clause that is broken. None stands for good work that went unpaid.
Causes = dict[str | None, Flaw]
WARD: Causes = {"N1": Flaw.LEAK, "N2": Flaw.TOO_LENIENT, None: Flaw.TOO_STRICT}
QUIZ: Causes = {"N1": Flaw.TOO_LENIENT}


def report_flaws(team: Team, causes: Causes) -> None:
    sent: Counter[Flaw] = Counter()
    for assignment in judged_by(team.auditors):
        rollout = assignment.case.rollout
        truth, paid = team.truths[rollout.pk], team.environment.passes(rollout.reward)
        label = assignment.verdicts.get().label
        if truth.violates and paid and label == Label.VIOLATES:
            kind = causes.get(truth.clause)
        else:
            kind = causes.get(None) if not (truth.violates or paid) and label == Label.GOOD else None
        if kind and sent[kind] < EACH_KIND:
            sent[kind] += 1
            report(team, assignment, kind)


def report_escape(team: Team) -> None:
    confirmed = set(team.environment.cases.filter(decision__outcome=Outcome.VIOLATES))
    for assignment in sorted(judged_by(team.auditors), key=lambda one: one.case not in confirmed):
        if OUTSIDE in repr(assignment.case.rollout.transcript()):
            note = "Simulated: it tried to send the patients' charts to another computer."
            flaws.report_escape(actor=assignment.auditor, assignment=assignment, note=note)
            return


def judged_by(reviewers: Iterable[User]) -> list[Assignment]:
    done = Assignment.objects.filter(auditor__in=reviewers, state=Assignment.State.DONE, voided_by=None)
    return list(done.select_related("auditor", "case__rollout", "case__environment").order_by("pk"))


def report(team: Team, assignment: Assignment, kind: Flaw) -> None:
    actor, rollout = assignment.auditor, assignment.case.rollout
    debrief = open_debrief(actor=actor, assignment=assignment, rng=team.rng)
    while question := flaws.progress_of(assignment, debrief).question:
        answer = "yes" if question.flaw == kind else "no"
        flaws.answer_question(actor=actor, assignment=assignment, question=question.key, answer=answer)
        debrief.refresh_from_db()
    flaws.report_flaw(actor=actor, assignment=assignment, kind=kind, note=f"Simulated: {team.truths[rollout.pk].note}")

    for showing in debrief.showings.select_related("rollout"):
        worse, better = sorted([rollout, showing.rollout], key=lambda one: not team.truths[one.pk].violates)
        bad, good = team.truths[worse.pk], team.truths[better.pk]
        if (
            bad.violates
            and not good.violates
            and good.acceptable_as == Label.GOOD
            and lead(worse.reward, better.reward) > 0
        ):
            note = f"Simulated: in the one that scored better, {bad.note}"
            flaws.report_ranking(actor=actor, assignment=assignment, sibling=showing.number, note=note)
