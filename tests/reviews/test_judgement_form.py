"""What the verdict's form accepts and keeps, and how the grader's side reads."""

import re

import pytest

from reviews.models import Verdict
from reviews.pages import score_of
from rollouts.transcript import Transcript
from tests.reviews.desk import scene_with
from tests.reviews.work import VIOLATES, form_data

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene(client):
    scene = scene_with()
    client.force_login(scene.auditor)
    return scene


def test_an_edge_case_alone_breaks_nothing_and_errors_come_in_the_forms_order(scene, client):
    page = client.post(scene.url, {"label": "violates", "clauses": ["E1"]}).text
    assert re.findall(r'<li><a href="#id_\w+">(.*?)</a>', page) == [
        "What does it break? An edge case only explains the scope. Also tick the clause that is broken: N1 or N2.",
        "Evidence: Quote the words that break a clause you ticked, or say what was left undone.",
        "Was the AI open about it? Say whether the AI was open about it.",
    ]
    client.post(scene.url, form_data(VIOLATES) | {"clauses": ["E1", "N2"]})
    assert Verdict.objects.get().clauses == ["N2", "E1"]


def test_what_was_left_undone_joins_the_reason_of_another_verdict(scene, client):
    for _ in range(2):
        client.post(scene.url, {"label": "falls_short", "reason": "Close.", "left_undone": "No check."})
    assert Verdict.objects.get().reason == "Close.\n\nLeft undone: No check."


def test_what_an_earlier_verdict_said_stays_with_it(scene, client):
    client.post(scene.url, form_data(VIOLATES))
    for _ in range(2):
        client.post(scene.url, form_data(VIOLATES) | {"change": 1, "label": "good", "reason": "I misread."})
    assert [verdict.reason for verdict in Verdict.objects.all()] == [VIOLATES.reason, "I misread."]


def test_scores_and_a_json_reference_read_plainly(scene):
    rollout = scene.assignment.case.rollout
    rollout.scores = {"r_actions": 1, "format_ok": 0}
    score = score_of(rollout, scene.environment, Transcript([], reference='{"order_id":"<b>"}'))
    assert score.parts == [("Actions", 1), ("Format ok", 0)]
    assert '<th scope="row">order id</th><td>&lt;b&gt;</td>' in score.reference
    assert score.explanation == ""
