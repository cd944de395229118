"""Moves two of the demo's clocks back, so that the sweep has a case to climb and an ending to tell."""

from datetime import timedelta

from django.utils import timezone

from accounts.models import User
from auditplatform.demo.lab import Lab
from auditplatform.simulation.reviewers import PROFILES, SENIOR
from auditplatform.simulation.team import Team
from reviews.access import inbox_of
from reviews.actions.decisions import decide, pass_up
from reviews.actions.dispatch import next_assignment
from reviews.actions.verdicts import submit_verdict
from reviews.actions.weighing import weigh_finished
from reviews.escalations.sweep import sweep
from reviews.models import Case, Escalation

MOST_ROUNDS = 3


def fill(lab: Lab) -> None:
    senior, researcher = lab.people["senior"], lab.people["researcher"]
    _raise_and_end(lab, lab.people["auditor"])
    sweep()
    waiting = list(inbox_of(senior).filter(case__environment=lab.quiz.environment).order_by("pk"))
    for escalation in waiting[:1]:
        Escalation.objects.filter(pk=escalation.pk).update(due_at=timezone.now())
    for escalation in waiting[1:2]:
        pass_up(actor=senior, escalation=escalation, note="Simulated: I cannot tell whether the scope covers this.")
        _decide(lab.quiz, researcher, escalation.case)
    sweep()


def _raise_and_end(lab: Lab, auditor: User) -> None:
    if not (assignment := next_assignment(auditor, lab.rng)):
        return
    case = assignment.case
    team = lab.team_of(case.environment)
    unsure = PROFILES["unsure"].judge(team.truths[case.rollout_id], case.rollout, lab.rng)
    submit_verdict(actor=auditor, assignment=assignment, judgement=unsure)
    weigh_finished()
    for _ in range(MOST_ROUNDS):
        if Case.objects.filter(pk=case.pk, state=Case.State.OPEN).exists():
            team.work_a_round()
            weigh_finished()
    _decide(team, team.senior, case)
    assignment.endings.update(day=timezone.localdate() - timedelta(days=4))


def _decide(team: Team, actor: User, case: Case) -> None:
    for escalation in inbox_of(actor).filter(case=case):
        judgement = SENIOR.judge(team.truths[case.rollout_id], case.rollout, team.rng)
        decide(actor=actor, escalation=escalation, judgement=judgement)
