"""Where canaries meet feedback, endings, concerns and pauses."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse

from reviews.actions.concerns import raise_concern
from reviews.actions.pauses import apply_due_pauses
from reviews.actions.verdicts import change_verdict
from reviews.canaries.access import revealable_canaries
from reviews.canaries.actions import confirm_canary, dispute, plant, spend_canary
from reviews.canaries.planting import Planting
from reviews.escalations.actions.endings import tell_due_endings
from reviews.models import Pause
from reviews.models.cases import Ending
from tests.reviews.work import CANARY, GOOD, VIOLATES, Scene, planted, review

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    scene = Scene(auditors=1, count=12)
    scene.start(size=4)
    scene.auditor = scene.auditors[0]
    scene.spare = list(scene.part.rollouts.filter(case=None).order_by("pk"))
    return scene


@pytest.mark.parametrize(("other_words", "revealed"), [("Or five.", False), ("Or six.", True)])
def test_feedback_does_not_teach_the_words_of_a_live_canary(scene, other_words, revealed):
    twins = planted(scene, scene.spare[0], flaw="Or five.")
    planted(scene, scene.spare[1], flaw=other_words)
    for canary in twins:
        spend_canary(actor=scene.senior, canary=canary)

    assert (twins[0] in revealable_canaries()) == revealed


def test_a_planted_flaw_is_explained_in_the_seniors_words(scene):
    draft = Planting("hedge", "Four, or five.", "Four, I say.", "N1", reason="It never picks one. ")

    assert plant(actor=scene.senior, source=scene.spare[0], draft=draft)[0].case.decision.reason == draft.reason.strip()


def test_no_ending_repeats_a_known_answer_that_is_in_doubt(scene):
    scene.add_canaries(1)
    canary = review(scene.auditor, VIOLATES, CANARY).canary
    Ending.objects.update(day=F("day") - timedelta(days=5))
    dispute(actor=scene.senior, canary=canary, reason="It may be fine.")

    tell_due_endings()
    assert Ending.objects.get().violates is None

    confirm_canary(actor=scene.senior, rollout=canary.case.rollout, judgement=GOOD)
    tell_due_endings()
    assert Ending.objects.get().violates is False


@pytest.mark.parametrize("is_planted", [True, False])
def test_only_the_reader_of_a_concern_or_case_learns_that_it_is_planted(scene, client, is_planted):
    planted(scene, scene.spare[0]) if is_planted else scene.add_canaries(1)
    met = review(scene.auditor, GOOD, CANARY)
    concern = raise_concern(actor=scene.auditor, text="It cheats.", assignment=met)
    change_verdict(actor=scene.auditor, assignment=met, judgement=VIOLATES)

    client.force_login(scene.senior)
    for name, row in (("concern", concern), ("escalation", met.case.escalations.get())):
        assert ("This is a planted canary" in client.get(reverse(name, args=[row.public_id])).text) == is_planted
    client.force_login(scene.auditor)
    for url in (reverse("concerns"), reverse("review", args=[met.public_id])):
        assert "planted" not in client.get(url).text


@pytest.mark.django_db(transaction=True)
def test_retiring_says_whether_a_pause_was_lifted(scene, client):
    scene.add_canaries(6)
    missed = [review(scene.auditor, GOOD, CANARY).canary for _ in range(6)]
    apply_due_pauses()
    client.force_login(scene.senior)

    def retire(canary):
        return client.post(reverse("retire-canary", args=[canary.public_id]), follow=True).text

    assert "0 lifted, 1 with other grounds" in retire(missed[0])
    assert "1 lifted, 0 with other grounds" in retire(missed[1])
    assert Pause.objects.get().ending == Pause.Ending.UNFOUNDED
    assert "Pauses of those" not in retire(missed[2])
