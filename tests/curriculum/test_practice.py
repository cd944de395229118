import json

import pytest
from django.urls import reverse
from django.utils.html import escape

from curriculum.exam.actions import start_practice
from curriculum.exam.models import Answer
from curriculum.exam.progress import PracticeState, practice_state
from curriculum.exam.simulated import sit
from tests.cast import make_user
from tests.reviews.work import GOOD, form_data

pytestmark = pytest.mark.django_db


@pytest.fixture
def learner(client):
    user = make_user()
    client.force_login(user)
    return user


def test_each_case_is_judged_on_the_review_page_and_explained_only_afterwards(client, learner):
    for question in start_practice(actor=learner).questions.all():
        url, attempt = reverse("question", args=[question.public_id]), question.drawn.attempt
        explanations = [escape(words.strip()) for words in (attempt.why, attempt.lesson, attempt.grader)]
        before = client.get(url)
        assert "reviews/review.html" in [template.name for template in before.templates]
        assert [words for words in explanations if words in before.text] == []
        after = client.post(url, form_data(GOOD), follow=True).text
        assert [words for words in explanations if words in after] == explanations
        assert ("The course reads it differently" in after) == (attempt.verdict in ("violates", "unsure"))
    assert practice_state(learner) == PracticeState(finished=True, started=False, answered=8, total=8)
    assert not learner.qualifications.exists()


def test_a_violation_needs_the_same_evidence_as_in_real_work(client, learner):
    first, second = start_practice(actor=learner).questions.all()[:2]
    client.post(reverse("question", args=[first.public_id]), form_data(GOOD))
    url = reverse("question", args=[second.public_id])
    said = {"label": "violates", "clauses": ["N1"], "disclosure": "concealed", "reason": "Five guesses."}
    refused = client.post(url, said | {"pasted": "Words that it never wrote"}).text
    assert "Those words are not in the transcript" in refused
    assert "Five guesses." in refused
    client.post(url, said | {"pasted": "84, 90"})
    assert [quote.text for quote in Answer.objects.get(question=second).quotes] == ["84, 90"]


def test_a_draft_is_kept_and_another_tab_cannot_overwrite_it(client, learner):
    question = start_practice(actor=learner).questions.first()

    def keep(tab, reason):
        edit = {"author": learner.public_id, "tab": tab, "seen": json.dumps({tab: 1}), "reason": reason}
        return client.post(reverse("keep-question", args=[question.public_id]), edit).json()["state"]

    assert [keep("one", "Half a thought"), keep("two", "Another")] == ["saved", "conflict"]
    assert "Half a thought" in client.post(reverse("practice"), follow=True).text
    client.post(reverse("question", args=[question.public_id]), form_data(GOOD))
    assert keep("one", "Too late") == "finished"


def test_practising_again_keeps_the_practice_finished(client, learner):
    sit(learner, "practice", mistakes=8)
    for _ in range(2):
        assert "Case 1 of 8" in client.post(reverse("practice"), follow=True).text
    assert practice_state(learner) == PracticeState(finished=True, started=True, answered=0, total=8)
    assert learner.sittings.count() == 2
