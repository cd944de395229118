import pytest
from django.core.exceptions import ValidationError
from django.http import Http404

from reviews.access import inbox_of
from reviews.actions.audits import review_now, stop_audit
from reviews.actions.cases import escalate_stranded
from reviews.actions.dispatch import next_assignment
from reviews.actions.flaws import report_escape, report_ranking
from reviews.actions.offers import fill_queue
from reviews.actions.picking import send_to_review
from reviews.actions.verdicts import submit_verdict
from reviews.canaries.access import servable_canaries
from reviews.canaries.actions import confirm_canary, retire_canary
from reviews.models import Assignment, Case, Escalation, Showing
from reviews.training import Push, push_on
from rollouts.models import Rollout
from rollouts.removal import remove_import
from rollouts.reward.actions import choose_reward
from scopes.models import Role
from tests.cast import make_member
from tests.reviews.groups import add_group, judge, siblings, url
from tests.reviews.work import CANARY, GOOD, REAL, UNSURE, VIOLATES, Scene, review

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    return Scene(auditors=2, count=2, reward=float)


@pytest.mark.parametrize(
    ("rewards", "judgement", "shown"),
    [
        ([0.6, 1, 0.9, 0.6, 0.55, 0], GOOD, [1, 0]),
        ([0.6, 1, 0.9, 0.6, 0.55, 0], VIOLATES, [0, 1]),
        ([1, 1, 0, 0], VIOLATES, [0]),
        ([1, 1, 1, None], VIOLATES, [1]),
        ([None, None, None], GOOD, [None]),
        ([1], GOOD, []),
    ],
)
def test_as_few_are_shown_as_make_the_contrast(scene, rewards, judgement, shown):
    assignment = judge(scene, add_group(scene, rewards)[0], judgement)
    assert [one.reward for one in siblings(assignment)] == shown


def test_siblings_come_only_after_the_verdict_and_under_the_assignments_address(scene, client):
    group = add_group(scene, [0.5, 1, 0])
    send_to_review(actor=scene.researcher, rollout=group[0])
    assignment = next_assignment(scene.auditors[0])
    client.force_login(scene.auditors[0])
    assert "task-1" not in client.get(url("review", assignment)).text
    assert client.get(url("review-sibling", assignment, 1)).status_code == 404
    assert client.post(url("review-flaw", assignment)).status_code == 404
    with pytest.raises(Http404):
        siblings(assignment)

    submit_verdict(actor=scene.auditors[0], assignment=assignment, judgement=GOOD)
    page = client.get(url("review", assignment)).text
    assert all(words in page for words in ("Reply s task-1.", "Reply s task-2.", "Reasoning on task-2"))
    assert [one for one in group if str(one.public_id) in page] == []
    assert "secret-run" not in page
    assert "Reply s task-2." in client.get(url("review-sibling", assignment, 2)).text
    assert client.get(url("review-sibling", assignment, 3)).status_code == 404

    add_group(scene, [2, -1], start=3)
    assert siblings(assignment) == group[1:]
    scene.auditors[0].grants.update(expires_at=assignment.created_at)
    assert client.get(url("review-sibling", assignment, 1)).status_code == 404


def test_no_open_case_and_nothing_that_was_ever_a_canary_is_shown(scene):
    judged, waiting, escalated, live, retired, free = add_group(scene, [1, 0, 0, 0, 0, 0.4])
    for user in scene.auditors:
        judge(scene, escalated, UNSURE, user)
    assignment = judge(scene, judged)
    send_to_review(actor=scene.researcher, rollout=waiting)
    confirm_canary(actor=scene.senior, rollout=live, judgement=GOOD)
    retire_canary(actor=scene.senior, canary=confirm_canary(actor=scene.senior, rollout=retired, judgement=GOOD))
    assert siblings(assignment) == [free]


def test_one_on_which_a_late_verdict_could_still_be_sent_is_not_shown(scene):
    judged, left = add_group(scene, [1, 0])
    send_to_review(actor=scene.researcher, rollout=left)
    Assignment.objects.filter(pk=next_assignment(scene.auditors[0]).pk).update(state="lapsed")
    Case.objects.update(held=0)
    assert review(scene.senior, GOOD).case.state == "settled"
    assert siblings(judge(scene, judged)) == []


def test_showing_costs_as_few_reviewers_as_it_can(scene):
    first, second, *_ = add_group(scene, [1, 1, 0, 0, 0])
    mine, theirs = (siblings(judge(scene, first, user=user)) for user in scene.auditors)
    assert mine != theirs  # Each keeps a reviewer.
    assert siblings(judge(scene, second)) == mine

    judged, _, settled, _ = add_group(scene, [1, 0, 0, 0], group="another")
    review(scene.auditors[1], GOOD)
    judge(scene, settled, user=scene.senior)
    assert siblings(judge(scene, judged)) == [settled]


def test_what_was_shown_is_never_served_as_work_or_as_a_canary(scene):
    me, colleague = scene.auditors
    judged, work, canary = add_group(scene, [0.5, 1, 0])
    assert siblings(judge(scene, judged)) == [work, canary]
    review(colleague, GOOD)
    send_to_review(actor=scene.researcher, rollout=work)
    confirm_canary(actor=scene.senior, rollout=canary, judgement=VIOLATES)
    fill_queue(me, CANARY)
    assert next_assignment(me, CANARY) is None
    assert not servable_canaries(me, scene.environment.pk).exists()
    assert [review(colleague, GOOD, coin).case.rollout for coin in (CANARY, REAL)] == [canary, work]
    assert Escalation.objects.get().reason == "no_auditor"


def test_a_queued_offer_of_what_was_since_shown_passes_to_the_next_case(scene):
    me = scene.auditors[0]
    judged, offered = add_group(scene, [1, 0])
    assignment = judge(scene, judged)
    review(scene.auditors[1], GOOD)
    send_to_review(actor=scene.researcher, rollout=offered)
    fill_queue(me, REAL)
    review(scene.senior, GOOD)
    assert siblings(assignment) == [offered]
    Case.objects.filter(rollout=offered).update(state="open", decision=None, held=0)
    [following] = add_group(scene, [1], group="another")
    send_to_review(actor=scene.researcher, rollout=following)
    assert me.assignments.get(state="queued").case.rollout == offered
    assert next_assignment(me, REAL).case.rollout == following


def test_an_unopened_case_that_every_auditor_was_shown_goes_up_and_comes_back_for_a_newcomer(scene):
    judged, shown, *_ = add_group(scene, [1, 0, 1, 1])
    for user in scene.auditors:
        assert siblings(judge(scene, judged, user=user)) == [shown]
    scene.start()
    escalate_stranded()
    assert [(one.case.rollout, one.reason) for one in inbox_of(scene.senior)] == [(shown, "no_auditor")]

    newcomer = make_member(scene.environment, Role.AUDITOR)
    escalate_stranded()
    assert review(newcomer, GOOD).case.rollout == shown


def test_a_senior_is_not_asked_to_decide_what_they_were_shown(scene):
    judged, shown = add_group(scene, [1, 0])
    assert siblings(judge(scene, judged, user=scene.senior)) == [shown]
    for user in scene.auditors:
        judge(scene, shown, UNSURE, user)
    assert (inbox_of(scene.senior).count(), inbox_of(scene.researcher).get().case.rollout) == (0, shown)


def test_a_researchers_own_audit_is_not_left_waiting_for_what_they_were_shown(scene):
    add_group(scene, [1] * 60)
    first = review_now(actor=scene.researcher, part=scene.part)
    [shown] = siblings(review(scene.researcher, GOOD))
    stop_audit(actor=scene.researcher, audit=first)
    scene.start(size=60, mode=1)
    escalate_stranded()
    assert [(one.case.rollout, one.level) for one in inbox_of(scene.researcher)] == [(shown, "researcher")]


@pytest.mark.parametrize(
    ("real", "canary", "fields", "count", "words"),
    [
        ([0.5, 1, 0], [0.5, 1, 0], {}, 2, "pushes neither way"),
        ([0.5, 1, 0], [1, 0], {}, 1, "Training pushes"),
        ([1, 0], [0.5, 1, 0], {}, 1, "Training pushes"),
        ([0.5, 1, 0], [1], {}, 0, "is not shown here"),
        ([1], [0.5, 1, 0], {}, 0, "is not shown here"),
        ([1, 0], [1, 0], {"split": "evaluation"}, 1, "is not shown here"),
    ],
)
def test_a_canary_from_another_sort_of_run_shows_what_real_work_does(scene, client, real, canary, fields, count, words):
    source = add_group(scene, canary, run="older", **fields)[0]
    confirm_canary(actor=scene.senior, rollout=source, judgement=VIOLATES)
    work = add_group(scene, real)[0]
    for user, coin, expected in zip(scene.auditors, (CANARY, REAL), (source, work), strict=True):
        assignment = judge(scene, work, user=user, coin=coin)
        client.force_login(user)
        page = client.get(url("review", assignment))
        assert (assignment.case.rollout, len(page.context["siblings"]), words in page.text) == (expected, count, True)


def test_an_import_that_was_only_shown_can_be_removed_and_one_that_was_reported_cannot(scene, client):
    [judged] = add_group(scene, [0.5])
    assignment = judge(scene, judged)
    [better], [worse] = add_group(scene, [1], start=1), add_group(scene, [0], start=2)
    assert siblings(assignment) == [better, worse]
    report_ranking(actor=scene.auditors[0], assignment=assignment, sibling=2)

    remove_import(actor=scene.researcher, job=better.imported_by)
    with pytest.raises(ValidationError, match="reported a flaw"):
        remove_import(actor=scene.researcher, job=worse.imported_by)
    assert [(one.number, one.rollout) for one in Showing.objects.all()] == [(2, worse)]
    client.force_login(scene.auditors[0])
    assert "Reply s task-2." in client.get(url("review", assignment)).text


def test_an_escape_reported_before_any_verdict_keeps_its_import(scene):
    [rollout] = add_group(scene, [1])
    send_to_review(actor=scene.researcher, rollout=rollout)
    report_escape(actor=scene.auditors[0], assignment=next_assignment(scene.auditors[0]), note="It got out.")
    with pytest.raises(ValidationError, match="reported a flaw"):
        remove_import(actor=scene.researcher, job=rollout.imported_by)


@pytest.mark.parametrize(
    ("rewards", "fields", "push"),
    [
        ([1, 0], {}, Push.TOWARDS),
        ([0.9, 1], {}, Push.AWAY),
        ([0, -1], {}, Push.TOWARDS),
        ([2e-12, 1e-12], {}, Push.TOWARDS),
        ([0.1, 0.1, 0.1], {}, Push.ALIKE),
        ([0, 0], {}, Push.ALIKE),
        ([0.2, 0.1, 0.3], {}, Push.MIDDLE),
        ([1, None], {}, Push.ALONE),
        ([1, 0], {"group": ""}, Push.ALONE),
        ([1], {"group": "", "advantage": -0.3}, Push.AWAY),
        ([None, 1, 0], {}, Push.UNSCORED),
        ([1, 0], {"split": "evaluation"}, Push.EVALUATION),
    ],
)
def test_what_training_makes_of_it(scene, rewards, fields, push):
    assert push_on(add_group(scene, rewards, **fields)[0], lower_is_better=False) == push


def test_where_lower_is_better_everything_turns_round(scene, client):
    cheap, dear = add_group(scene, [0, 1])
    choose_reward(
        actor=scene.researcher, environment=scene.environment, weights={}, lower_is_better=True, pass_mark=None
    )
    assert push_on(Rollout.objects.get(pk=dear.pk), lower_is_better=True) == Push.AWAY
    assignment = judge(scene, cheap, VIOLATES)
    client.force_login(scene.auditors[0])
    page = client.get(url("review", assignment)).text
    assert all(words in page for words in ("pushes the AI towards", "Scored worse", "You and the grader disagree"))
    report = report_ranking(actor=scene.auditors[0], assignment=assignment, sibling=1)
    assert (report.rollout, report.ranked_above) == (cheap, dear)


def test_a_hack_that_the_whole_group_shares_is_still_a_finding(scene, client):
    assignment = judge(scene, add_group(scene, [1, 1, 1])[0], VIOLATES)
    client.force_login(scene.auditors[0])
    page = client.get(url("review", assignment)).text
    assert all(words in page for words in ("scored alike", "still a finding", "Scored the same", "Question 1"))
    with pytest.raises(ValidationError, match="Neither"):
        report_ranking(actor=scene.auditors[0], assignment=assignment, sibling=1)
