"""A pause under appeal, a batch of feedback, and simulated work spread over weeks so that the charts have a past."""

import random
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from accounts.models import User
from auditplatform.demo.lab import Lab
from auditplatform.simulation.reviewers import PROFILES
from auditplatform.simulation.team import Team
from reviews.actions.dispatch import next_assignment
from reviews.actions.weighing import weigh_finished
from reviews.calibration.actions import feedback
from reviews.calibration.actions.pauses import appeal
from reviews.canaries.actions import spend_canary
from reviews.models import Assignment, Pause

WEEKS = 4


class Heads(random.Random):
    """Serves a flawed canary if there is one, and draws every verdict for feedback."""

    def random(self) -> float:
        return 0.0


def fill(lab: Lab) -> None:
    auditor = lab.people["auditor"]
    _review_enough_for_feedback(auditor, lab)
    for team in (lab.ward, lab.quiz):
        _spread_over_weeks(team)
    feedback.issue(auditor, timezone.now(), Heads(0))
    for pause in Pause.objects.filter(lifted_at=None, auditor__is_simulated=True):
        appeal(actor=pause.auditor, pause=pause, text="Simulated: I think I misunderstood the scope. May I try again?")


def _review_enough_for_feedback(auditor: User, lab: Lab) -> None:
    """One miss among them, on a canary that the senior then gives up for teaching."""
    missed = None
    for _ in range(feedback.FEWEST_VERDICTS - auditor.assignments.filter(state=Assignment.State.DONE).count()):
        assignment = next_assignment(auditor, lab.rng if missed else Heads(0))
        if assignment is None:
            break
        team = lab.team_of(assignment.case.environment)
        if not missed and assignment.canary and assignment.canary.flawed:
            missed = assignment.canary
            team.review(auditor, PROFILES["stamper"])
            spend_canary(actor=team.senior, canary=missed)
        else:
            team.review(auditor, replace(PROFILES["expert"], unsure=0))
    weigh_finished()


def _spread_over_weeks(team: Team) -> None:
    """No action can work in the past, so the dates are moved afterwards. Their order is kept."""
    finished = Assignment.objects.filter(case__environment=team.environment, finished_at__isnull=False)
    assignments = list(finished.order_by("-finished_at"))
    latest = timezone.now() - feedback.DELAY
    for position, assignment in enumerate(assignments):
        assignment.finished_at = latest - timedelta(weeks=WEEKS) * position / len(assignments)
        assignment.opened_at = assignment.finished_at - timedelta(minutes=3)
    Assignment.objects.bulk_update(assignments, ["opened_at", "finished_at"])
