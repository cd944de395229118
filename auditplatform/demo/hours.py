"""Example rates, and simulated times for the simulated reviews."""

from datetime import timedelta
from decimal import Decimal
from functools import cache, partial

from django.utils import timezone

from auditplatform.demo.lab import Lab
from auditplatform.simulation.reviewers import PROFILES
from reviews.actions.concerns import answer_concern, raise_concern
from reviews.hours import clock
from reviews.hours.actions import answer_dispute, dispute_hours, set_rate
from reviews.hours.length import words_to_read
from reviews.hours.rates import rate_of
from reviews.models import Assignment, Decision
from reviews.models.hours import Duty, Stint
from rollouts.viewer.passages import Section

RATES = {"": 60, Duty.SENIOR: 95, Duty.TRAINING: 40, Duty.CONCERN: 25}


def fill(lab: Lab) -> None:
    now, today = timezone.now(), timezone.localdate()
    pay = partial(set_rate, actor=lab.admin, currency="USD", starts_on=today - timedelta(days=60))
    pay(amount=Decimal(50))
    for duty, amount in RATES.items():
        pay(organisation=lab.vendor, duty=duty, amount=Decimal(amount))

    _time_reviews(lab)
    for decision in Decision.objects.filter(basis=Decision.Basis.SENIOR).select_related("case", "decided_by"):
        if senior := decision.decided_by:
            work = clock.work_on_case(senior, decision.case)
            if work.audit_id is None:
                work = clock.work_on_canaries(senior, decision.case.environment_id)
            clock.enter_time(user=senior, work=work, seconds=lab.rng.randint(90, 240), at=now)
    auditor, yesterday = lab.people["auditor"], now - timedelta(days=1)
    for user in dict.fromkeys([auditor, *lab.ward.auditors, *lab.quiz.auditors]):
        clock.enter_time(user=user, work=clock.TRAINING, seconds=lab.rng.randint(3300, 5100), at=yesterday)

    text = "Simulated: my connection dropped during the last lesson."
    dispute = dispute_hours(actor=auditor, day=yesterday.date(), duty=Duty.TRAINING, minutes=15, text=text)
    answer_dispute(actor=lab.admin, dispute=dispute, minutes=15, answer="Simulated: added. Thank you for saying.")
    text = "Simulated: I checked two doses in a printed formulary, away from the screen."
    dispute_hours(actor=next(iter(lab.ward.auditors)), day=today, duty=Duty.AUDITOR, minutes=20, text=text)
    text = "Simulated: the grader's folder can be read from inside the sandbox."
    concern = raise_concern(actor=auditor, environment=lab.ward.environment, text=text)
    answer_concern(actor=lab.ward.senior, concern=concern, answer="Simulated: it can. Thank you.", upheld=True)


def _time_reviews(lab: Lab) -> None:
    profiles = lab.ward.auditors | lab.quiz.auditors
    done = Assignment.objects.filter(state=Assignment.State.DONE, active_seconds=None)
    assignments = list(done.select_related("auditor", "case__rollout").order_by("pk"))
    rollouts = {assignment.case.rollout for assignment in assignments}
    words = {rollout: words_to_read(Section(rollout.transcript().messages)) for rollout in rollouts}
    works: dict[object, clock.Work] = {}
    rate, stints = cache(rate_of), []
    for assignment in assignments:
        assignment.words = words[assignment.case.rollout]
        if PROFILES[profiles.get(assignment.auditor, "expert")].reads:
            seconds = round((45 + assignment.words * 60 / 170) * lab.rng.uniform(0.7, 1.6))
        else:
            seconds = lab.rng.randint(2, 5)
        assignment.active_seconds = seconds
        # In bulk, and looked up once for each run, since the demo has hundreds of reviews.
        user, today = assignment.auditor, timezone.localdate()
        alike = (assignment.case.rollout.part_id, assignment.decisive, assignment.canary_id is None)
        work = works[alike] = works.get(alike) or clock.work_on_assignment(assignment)
        line = vars(work) | {"assignment": assignment, "user": user, "organisation_id": user.organisation_id}
        stints.append(Stint(**line, day=today, seconds=seconds, rate=rate(user, work.duty, today)))
    Stint.objects.bulk_create(stints)
    Assignment.objects.bulk_update(assignments, ["words", "active_seconds"])
