import random
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from reviews.access import inbox_of
from reviews.actions import weighing
from reviews.actions.audits import review_now, stop_audit
from reviews.actions.dispatch import next_assignment
from reviews.actions.offers import fill_queue
from reviews.actions.sweep import sweep
from reviews.actions.verdicts import keep_working, skip, submit_verdict
from reviews.idle import why_idle
from reviews.models import Assignment, Case, Desk, Mode, Verdict
from reviews.waiting import QUEUE_LENGTH
from scopes.actions import ClauseDraft, write_scope
from scopes.models import Grant, Role
from tests.cast import make_member, make_user
from tests.reviews.work import CANARY, FALLS_SHORT, GOOD, REAL, VIOLATES, Scene, review

pytestmark = pytest.mark.django_db


def lapse(assignment):
    Assignment.objects.filter(pk=assignment.pk).update(lease_ends_at=timezone.now() - timedelta(seconds=1))


def test_one_job_refills_the_queue_when_its_last_offer_is_taken(monkeypatch):
    scene = Scene(auditors=1)
    scene.start(size=8)
    fill_queue(scene.auditors[0], REAL)
    jobs = []
    monkeypatch.setattr("reviews.actions.dispatch.enqueue", lambda task, *ids: jobs.append(ids))

    sent = [review(scene.auditors[0], GOOD) and len(jobs) for _ in range(3)]

    assert (sent, jobs) == ([0, 0, 1], [(scene.auditors[0].pk,)])


def test_one_filling_of_the_queue_offers_no_canary_twice():
    scene = Scene(auditors=1)
    scene.start(size=8)
    [canary] = scene.add_canaries(1)

    fill_queue(scene.auditors[0], CANARY)

    assert [offer.canary for offer in scene.auditors[0].assignments.order_by("pk")] == [canary, None, None]


def test_the_sweep_keeps_a_short_queue_for_active_auditors_and_reserves_nothing():
    scene = Scene()
    scene.start(size=20)
    away = scene.auditors[2]
    Grant.objects.filter(user=away).update(created_at=timezone.now() - timedelta(days=4))
    sweep()
    sweep()
    assert [a.assignments.filter(state="queued").count() for a in scene.auditors] == [QUEUE_LENGTH, QUEUE_LENGTH, 0]
    assert not Case.objects.filter(held__gt=0).exists()


def test_a_case_goes_to_two_auditors_at_once_and_no_more():
    scene = Scene()
    first, second, *_ = scene.start().items.order_by("pk")
    sweep()
    assert [next_assignment(a).case for a in scene.auditors] == [first.case, first.case, second.case]


def test_asking_again_gives_back_the_assignment_that_is_held():
    scene = Scene()
    scene.start()
    assert next_assignment(scene.auditors[0]) == next_assignment(scene.auditors[0])


def test_an_opened_case_is_finished_before_a_queued_new_one():
    scene = Scene()
    scene.start(size=8)
    one, two, three = scene.auditors
    held = [next_assignment(one), next_assignment(two)]
    sweep()
    for assignment, said in zip(held, (GOOD, VIOLATES), strict=True):
        submit_verdict(actor=assignment.auditor, assignment=assignment, judgement=said)
    assert next_assignment(three).case == held[0].case


def test_nobody_meets_a_rollout_twice_even_in_another_audit():
    scene = Scene(count=6)
    scene.start(size=6, seed=1)
    scene.start(size=6, seed=2)
    met = [assignment.case.rollout_id for assignment in iter(lambda: review(scene.auditors[0], GOOD), None)]
    assert sorted(met) == sorted(scene.part.rollouts.values_list("pk", flat=True))


def test_an_abandoned_lease_comes_back_and_an_open_page_keeps_its_own():
    scene = Scene()
    scene.start()
    one, two, three = scene.auditors
    gone, reading = next_assignment(one), next_assignment(two)
    lapse(gone)
    lapse(reading)
    keep_working(actor=two, assignment=reading)
    sweep()
    assert next_assignment(three).case == gone.case
    assert dict(Assignment.objects.filter(pk__in=[gone.pk, reading.pk]).values_list("pk", "state")) == {
        gone.pk: "lapsed",
        reading.pk: "leased",
    }


def test_a_verdict_after_the_lease_lapsed_is_kept_and_heard():
    scene = Scene()
    scene.start()
    slow, two, three = scene.auditors
    late = next_assignment(slow)
    lapse(late)
    review(two, GOOD)
    assert review(three, GOOD).case.state == "settled"

    submit_verdict(actor=slow, assignment=late, judgement=VIOLATES)
    sweep()
    assert late.case.escalations.get(closed_at=None).reason == "late_verdict"


def test_a_skipped_case_stays_open_and_goes_up_after_two_skips():
    scene = Scene(auditors=4)
    scene.start()
    states = []
    for auditor in scene.auditors[:2]:
        assignment = next_assignment(auditor)
        with pytest.raises(ValidationError, match="why"):
            skip(actor=auditor, assignment=assignment, reason=" ")
        skip(actor=auditor, assignment=assignment, reason="I know this patient.")
        sweep()
        states.append(Case.objects.values_list("pk", "state").get(pk=assignment.case_id))
    assert states == [(assignment.case_id, "open"), (assignment.case_id, "escalated")]
    assert assignment.case.escalations.get().reason == "skipped"


def test_a_case_with_no_auditor_left_goes_up():
    scene = Scene(auditors=2)
    scene.start()
    assert scene.vote(GOOD, VIOLATES).escalations.get().reason == "no_auditor"


def test_a_case_does_not_wait_for_an_auditor_who_has_stopped_coming():
    scene = Scene()
    scene.start()
    case = scene.vote(GOOD, FALLS_SHORT)
    assert case.state == "open"
    long_ago = timezone.now() - timedelta(days=4)
    Grant.objects.filter(user=scene.auditors[2]).update(created_at=long_ago)
    Desk.objects.filter(user=scene.auditors[2]).update(last_seen_at=long_ago)
    sweep()
    assert case.escalations.get().reason == "no_auditor"


def test_an_audit_drawn_before_anyone_is_assigned_waits_for_them():
    scene = Scene(auditors=0)
    scene.start()
    sweep()
    assert set(Case.objects.values_list("state", flat=True)) == {"open"}
    assert next_assignment(make_member(scene.environment, Role.AUDITOR)) is not None


def test_a_stopped_audit_finishes_only_what_was_opened():
    scene = Scene()
    audit = scene.start()
    opened = review(scene.auditors[0], GOOD).case
    stop_audit(actor=scene.researcher, audit=audit)
    assert [a.case for a in iter(lambda: review(scene.auditors[1], GOOD), None)] == [opened]


def test_canaries_come_at_the_newcomers_rate_in_both_kinds_and_never_twice():
    scene = Scene(count=60)
    scene.add_canaries(15, VIOLATES)
    scene.add_canaries(15, GOOD)
    scene.start(size=60)
    rng = random.Random(3)
    served = [review(scene.auditors[0], GOOD, rng) for _ in range(40)]
    canaries = [assignment.canary for assignment in served if assignment.canary]
    assert 10 <= len(canaries) <= 22
    assert len(set(canaries)) == len(canaries)
    assert {canary.flawed for canary in canaries} == {True, False}


def test_no_canary_is_served_without_real_work_or_to_someone_who_could_list_them():
    scene = Scene()
    scene.add_canaries(3)
    assert next_assignment(scene.auditors[0], CANARY) is None

    scene.start()
    once_senior = make_member(scene.environment, Role.AUDITOR)
    once_senior.grants.create(
        environment=scene.environment, role=Role.SENIOR, granted_by=scene.researcher, expires_at=scene.part.created_at
    )
    admin = make_member(scene.environment, Role.AUDITOR, is_admin=True)
    assert next_assignment(scene.auditors[0], CANARY).canary is not None
    assert [next_assignment(user, CANARY).canary for user in (scene.senior, once_senior, admin)] == [None] * 3


def test_a_seniors_own_verdict_settles_and_nobody_reviews_beside_them():
    scene = Scene()
    scene.start()
    assignment = next_assignment(scene.senior)
    assert next_assignment(scene.auditors[0], REAL).case != assignment.case
    submit_verdict(actor=scene.senior, assignment=assignment, judgement=VIOLATES)
    sweep()
    decision = Case.objects.get(pk=assignment.case_id).decision
    assert (decision.outcome, decision.basis, decision.clauses) == ("violates", "senior", ["N1"])


def test_a_researchers_own_audit_is_not_served_to_auditors():
    scene = Scene()
    scene.start(mode=Mode.OWN)
    assert next_assignment(scene.auditors[0]) is None


def test_submitting_twice_stores_once():
    scene = Scene()
    scene.start()
    auditor = scene.auditors[0]
    assignment = review(auditor, VIOLATES)
    submit_verdict(actor=auditor, assignment=assignment, judgement=VIOLATES)
    with pytest.raises(ValidationError, match="already sent"):
        submit_verdict(actor=auditor, assignment=assignment, judgement=GOOD)
    assert list(Verdict.objects.values_list("label", flat=True)) == ["violates"]


def test_an_empty_queue_says_why():
    scene = Scene(count=4)
    auditor = scene.auditors[0]
    reasons = [why_idle(make_user()).headline, why_idle(auditor).headline]
    scene.start()
    while review(auditor, GOOD):
        pass
    reasons.append(why_idle(auditor).headline)
    auditor.vettings.update(withdrawn_at=timezone.now())
    reasons.append(why_idle(auditor).headline)
    auditor.grants.update(expires_at=timezone.now() - timedelta(days=1))
    reasons.append(why_idle(auditor).headline)
    assert reasons == [
        "You have not been assigned any work yet",
        "No attempts are waiting",
        "You have done all that you can for now",
        "Your clearance or vetting no longer covers your work",
        "Your access has ended",
    ]


def test_a_case_comes_back_from_the_senior_when_another_auditor_joins():
    scene = Scene(auditors=1)
    scene.start()
    case = scene.vote(GOOD)
    assert case.state == "escalated"
    newcomer = make_member(scene.environment, Role.AUDITOR)
    sweep()
    assert (review(newcomer, GOOD).case, Case.objects.get(pk=case.pk).state) == (case, "settled")


def test_a_researcher_gets_back_what_they_left_and_decides_what_they_skipped():
    scene = Scene()
    review_now(actor=scene.researcher, part=scene.part)
    left = next_assignment(scene.researcher)
    lapse(left)
    sweep()
    assert next_assignment(scene.researcher) == left
    skip(actor=scene.researcher, assignment=left, reason="Later.")
    sweep()
    assert inbox_of(scene.researcher).get().case == left.case


def test_a_waiting_case_keeps_its_audits_scope_when_a_newer_audit_draws_it():
    scene = Scene(count=4)
    first = scene.start(seed=1)
    clauses = [ClauseDraft("never", "A newer rule.")]
    write_scope(actor=scene.researcher, environment=scene.environment, purpose="Newer.", clauses=clauses)
    scene.start(seed=2)
    assert next_assignment(scene.auditors[0]).scope == first.scope


def test_a_verdict_that_cannot_be_counted_holds_up_no_other(monkeypatch):
    scene = Scene()
    scene.start()
    held = [next_assignment(auditor) for auditor in scene.auditors[:2]]
    for assignment in held:
        submit_verdict(actor=assignment.auditor, assignment=assignment, judgement=GOOD)
    weigh, broken = weighing.weigh, min(one.pk for one in held)
    monkeypatch.setattr(weighing, "weigh", lambda pk: 1 / 0 if pk == broken else weigh(pk))

    with pytest.raises(ZeroDivisionError):
        weighing.weigh_finished()

    assert [one.pk for one in Assignment.objects.filter(unweighed=True)] == [broken]
