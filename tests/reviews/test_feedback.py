import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from accounts.models import Notification
from reviews.actions.decisions import decide
from reviews.actions.sweep import sweep
from reviews.calibration.actions import feedback
from reviews.canaries.actions import confirm_canary, keep_canary, retire_canary, spend_canary
from reviews.models import Assignment
from reviews.models.calibration import Feedback, FeedbackItem
from tests.reviews.work import CANARY, GOOD, REAL, UNSURE, VIOLATES, Coin, Scene, review

pytestmark = pytest.mark.django_db

DRAW_ALL, DRAW_NONE = Coin(0.0), Coin(0.5)


@pytest.fixture
def scene(monkeypatch):
    monkeypatch.setattr(feedback, "FEWEST_VERDICTS", 2)
    scene = Scene()
    scene.add_canaries(4)
    scene.start(size=10)
    scene.auditor = scene.auditors[0]
    return scene


def wait(days):
    Assignment.objects.update(finished_at=F("finished_at") - timedelta(days))
    Feedback.objects.update(created_at=F("created_at") - timedelta(days), until=F("until") - timedelta(days))


def issue(scene, coin=DRAW_ALL):
    feedback.issue(scene.auditor, timezone.now(), coin)
    return {item.decision.case for item in FeedbackItem.objects.all()}


def overturned(scene, said=GOOD):
    case = scene.vote(said, UNSURE, UNSURE)
    decide(actor=scene.senior, escalation=case.escalations.get(), judgement=VIOLATES)
    return case


def missed(scene, spent=True):
    canary = review(scene.auditor, GOOD, CANARY).canary
    if spent:
        spend_canary(actor=scene.senior, canary=canary)
    return canary


def test_a_batch_waits_for_time_and_for_enough_verdicts_and_is_sent_once(scene):
    def due():
        feedback.issue_due(DRAW_ALL)
        return FeedbackItem.objects.filter(feedback__auditor=scene.auditor).count()

    scene.vote(GOOD, GOOD)
    wait(3)
    scene.vote(GOOD, GOOD)
    assert due() == 0
    wait(3)
    assert (due(), due()) == (2, 2)
    scene.vote(GOOD, GOOD)
    scene.vote(GOOD, GOOD)
    wait(6)
    assert due() == 2
    wait(1)
    assert due() == 4
    assert Notification.objects.filter(user=scene.auditor, path=reverse("feedback")).count() == 2


def test_a_verdict_that_the_coin_left_out_gets_no_second_chance(scene):
    scene.vote(GOOD, GOOD)
    scene.vote(GOOD, GOOD)
    wait(3)
    assert issue(scene, DRAW_NONE) == set()
    wait(7)
    assert issue(scene) == set()


def test_only_settled_cases_and_spent_canaries_are_shown(scene):
    real, spent = overturned(scene), missed(scene)
    missed(scene, spent=False)
    retire_canary(actor=scene.senior, canary=missed(scene, spent=False))
    promoted = scene.vote(GOOD, GOOD)
    confirm_canary(actor=scene.senior, rollout=promoted.rollout, judgement=GOOD)
    review(scene.auditor, replace(UNSURE, unsure_reason="outside_expertise"), CANARY)
    spend_canary(actor=scene.senior, canary=scene.auditor.assignments.latest("finished_at").canary)
    review(scene.auditor, GOOD)
    wait(3)
    assert issue(scene) == {real, spent.case}


def test_a_spent_canary_reads_and_is_disputed_like_a_real_case(scene, client):
    real, canary = overturned(scene), missed(scene)
    wait(3)
    issue(scene)
    client.force_login(scene.auditor)
    assert "You have new feedback" in client.get("/").text
    assert client.get(reverse("feedback")).text.count("/history/feedback/") == 2
    assert "You have new feedback" not in client.get("/").text
    urls = [reverse("feedback-item", args=[item.public_id]) for item in FeedbackItem.objects.all()]

    def assert_alike(words):
        """But for ids, the transcript's numbers and the button to the next item."""
        varies = r'[0-9a-f-]{36}|value="\w{64}"|<a class="button" href="/history.*|\d+'
        first, second = (re.sub(varies, "", client.get(url).text) for url in urls)
        assert first == second
        assert words in first

    assert_alike(VIOLATES.reason)
    for url in urls:
        assert "Say why" in client.post(url, {"note": ""}).text
        assert client.post(url, {"note": "It picks one."}, follow=True).status_code == 200
    for _ in range(2):
        sweep(REAL)
    assert_alike("A senior will take another look")
    assert canary.disputes.get().reason == real.escalations.get(closed_at=None).note == "It picks one."

    keep_canary(actor=scene.senior, canary=canary)
    decide(actor=scene.senior, escalation=real.escalations.get(closed_at=None), judgement=VIOLATES)
    before = set(scene.auditor.notifications.all())
    sweep(REAL)
    assert_alike("the decision stands")
    assert sorted(one.path for one in set(scene.auditor.notifications.all()) - before) == sorted(urls)
    assert not scene.auditor.notifications.filter(path__startswith="/canaries/").exists()

    scene.auditor.grants.update(revoked_at=timezone.now())
    assert client.get(urls[0]).status_code == 404
