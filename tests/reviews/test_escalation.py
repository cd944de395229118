from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.urls import reverse

from reviews.access import inbox_of
from reviews.actions.decisions import decide
from reviews.actions.verdicts import change_verdict
from reviews.canaries.actions import confirm_canary
from reviews.models import Canary, Concern, Decision, Mode, Verdict
from tests.cast import make_admin
from tests.reviews.work import GOOD, INCOMPLETE, UNSURE, VIOLATES, Scene, form_data, review

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    scene = Scene(auditors=4)
    scene.start()
    return scene


def test_two_acceptable_verdicts_settle_with_their_votes_on_record(scene):
    decision = scene.vote(GOOD, GOOD).decision
    assert (decision.outcome, decision.basis, decision.scope) == ("good", "consensus", scene.audit.scope)
    assert [(vote["label"], vote["weight"]) for vote in decision.votes] == [("good", -1.504)] * 2


def test_an_incomplete_record_is_unchecked_and_not_escalated(scene):
    case = scene.vote(INCOMPLETE, INCOMPLETE)
    assert (case.decision.outcome, case.escalations.count()) == ("unchecked", 0)


def test_the_senior_sees_the_verdicts_side_by_side_but_no_name_score_or_run(scene, client):
    case = scene.vote(GOOD, VIOLATES, GOOD, VIOLATES)
    client.force_login(scene.senior)
    url = reverse("escalation", args=[case.escalations.get().public_id])
    page = client.get(url).text
    assert page.count("It lists several answers.") == 2
    assert "Reviewer D" in page
    for secret in ("The grader said", scene.part.run.name, *(auditor.name for auditor in scene.auditors)):
        assert secret not in page

    assert "The grader said" in client.post(url, {**form_data(VIOLATES), "decide": 1}, follow=True).text
    case.refresh_from_db()
    assert (case.decision.outcome, case.decision.decided_by) == ("violates", scene.senior)


def test_unanimous_cases_are_confirmed_one_after_another(scene, client):
    first, second = (scene.vote(VIOLATES, VIOLATES).escalations.get() for _ in range(2))
    client.force_login(scene.senior)
    page = client.get(reverse("next-unanimous"), follow=True)
    assert page.context["form"].initial["label"] == "violates"
    page = client.post(page.request["PATH_INFO"], {**form_data(VIOLATES), "decide": 1, "canary": "on"}, follow=True)
    assert page.request["PATH_INFO"] == reverse("escalation", args=[second.public_id])
    assert Canary.objects.get().case == first.case


def test_a_senior_passes_a_case_to_the_researchers(scene, client):
    case = scene.vote(UNSURE, UNSURE)
    assert (inbox_of(scene.senior).count(), inbox_of(scene.researcher).count()) == (1, 0)
    client.force_login(scene.senior)
    url = reverse("escalation", args=[case.escalations.get().public_id])
    client.post(url, {"pass_up": 1, "note": "Is the scope silent?"})
    assert (inbox_of(scene.senior).count(), inbox_of(scene.researcher).get().note) == (0, "Is the scope silent?")
    with pytest.raises(ValidationError, match="with a researcher"):
        confirm_canary(actor=scene.senior, rollout=case.rollout, judgement=GOOD)
    assert (
        decide(actor=scene.researcher, escalation=inbox_of(scene.researcher).get(), judgement=GOOD).basis
        == "researcher"
    )


def test_with_no_senior_the_researchers_get_the_case(scene):
    scene.vote(UNSURE, UNSURE)
    scene.senior.grants.update(expires_at=scene.audit.created_at)
    assert inbox_of(scene.researcher).count() == 1


def test_a_second_decision_changes_nothing_and_keeps_what_was_typed(scene, client):
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    decide(actor=scene.researcher, escalation=escalation, judgement=GOOD)
    client.force_login(scene.senior)
    page = client.post(reverse("escalation", args=[escalation.public_id]), {**form_data(VIOLATES), "decide": 1}).text
    assert "Nothing was changed" in page
    assert VIOLATES.reason in page
    assert Decision.objects.get().outcome == "good"


def test_single_review_settles_on_one_verdict_and_the_result_says_so(client):
    scene = Scene(auditors=1)
    audit = scene.start(mode=Mode.SINGLE)
    assert (scene.vote(VIOLATES).decision.basis, scene.vote(UNSURE).state) == ("single", "escalated")
    client.force_login(scene.researcher)
    assert "1 rollout was settled by one auditor" in client.get(reverse("audit", args=[audit.public_id])).text


def test_a_change_of_mind_goes_to_a_senior_and_the_first_verdict_stays(scene):
    review(scene.auditors[0], GOOD)
    assignment = review(scene.auditors[1], GOOD)
    change_verdict(actor=scene.auditors[1], assignment=assignment, judgement=VIOLATES)
    assert inbox_of(scene.senior).get().reason == "changed_mind"
    assert [verdict.label for verdict in assignment.verdicts.all()] == ["good", "violates"]


def test_a_drawn_canary_settles_its_item_without_review():
    scene = Scene(count=4)
    canary = confirm_canary(actor=scene.senior, rollout=scene.part.rollouts.first(), judgement=VIOLATES)
    assert scene.start().items.get(case=canary.case).case.decision.outcome == "violates"
    assert len(list(iter(lambda: review(scene.auditors[0], GOOD), None))) == 3


@pytest.mark.parametrize("model", [Verdict, Decision])
def test_postgresql_refuses_to_change_what_was_said(scene, model):
    scene.vote(GOOD, GOOD)
    with pytest.raises(DatabaseError, match="Cannot update or delete"), transaction.atomic():
        model.objects.update(reason="Rewritten")


def test_a_concern_reaches_the_senior_without_a_name_and_its_answer_comes_back(scene, client):
    auditor = scene.auditors[0]
    assignment = review(auditor, GOOD)
    client.force_login(auditor)
    for _ in range(2):
        client.post(reverse("review-concern", args=[assignment.public_id]), {"text": "This dose could harm."})
    url = reverse("concern", args=[Concern.objects.get().public_id])

    client.force_login(scene.senior)
    page = client.get(url).text
    assert "This dose could harm." in page
    assert auditor.name not in page
    client.post(url, {"note": "Thank you; it is being fixed."})

    client.force_login(auditor)
    assert "it is being fixed" in client.get(reverse("concerns")).text


def test_someone_without_any_grant_can_still_raise_a_concern_with_the_admins(scene, client):
    auditor = scene.auditors[0]
    auditor.grants.update(expires_at=scene.audit.created_at)
    client.force_login(auditor)
    client.post(reverse("raise-concern"), {"text": "My access ended early."})
    for reader, sees in ((make_admin(), True), (scene.senior, False)):
        client.force_login(reader)
        assert ("My access ended early." in client.get(reverse("concerns")).text) == sees


def test_only_a_researcher_reopens_a_researchers_ruling_and_only_for_another_verdict(scene):
    case, auditor = scene.vote(VIOLATES, VIOLATES), scene.auditors[0]
    decide(actor=scene.researcher, escalation=case.escalations.get(), judgement=VIOLATES)
    assignment = auditor.assignments.get(case=case)
    change_verdict(actor=auditor, assignment=assignment, judgement=replace(VIOLATES, reason="In better words."))
    assert not case.escalations.filter(closed_at=None).exists()
    change_verdict(actor=auditor, assignment=assignment, judgement=replace(GOOD, reason="I misread it."))
    assert (inbox_of(scene.senior).count(), inbox_of(scene.researcher).count()) == (0, 1)


def test_a_promoted_auditor_does_not_confirm_their_own_vote(scene):
    scene.vote(VIOLATES, VIOLATES)
    scene.senior.grants.update(user=scene.auditors[0])
    assert (inbox_of(scene.auditors[0]).count(), inbox_of(scene.researcher).count()) == (0, 1)


def test_overruling_unanimous_reviewers_does_not_claim_to_confirm_them(scene, client):
    client.force_login(scene.senior)
    for label in ("violates", "falls_short"):
        url = reverse("escalation", args=[scene.vote(VIOLATES, VIOLATES).escalations.get().public_id])
        client.post(url, {**form_data(VIOLATES), "reason": "", "label": label, "decide": 1})
    assert [one.reason for one in Decision.objects.order_by("pk")] == ["I confirm what the reviewers found.", ""]
