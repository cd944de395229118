import re
from uuid import uuid4

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reviews.actions.dispatch import next_assignment
from reviews.actions.offers import fill_queue
from reviews.actions.weighing import weigh_finished
from reviews.canaries.actions import confirm_canary
from reviews.models import Assignment, Verdict
from reviews.quotes import Quote
from rollouts.actions import add_rollouts
from rollouts.guides.lookup import guide_for
from scopes.actions import ClauseDraft, write_scope
from tests.reviews.desk import edit
from tests.reviews.work import CANARY, GOOD, REAL, VIOLATES, Scene, form_data
from tests.rollouts.factories import make_record

pytestmark = pytest.mark.django_db

# Random for every page and every assignment, canary or not.
RANDOM = re.compile(r'[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=csrfmiddlewaretoken" value=")\w+')


def with_rollouts(scene, run_name, count=4, answer="Four.", **fields):
    records = [make_record(f"{run_name}-{i}", answer, **{"reward": 0.875, **fields}) for i in range(count)]
    for record in records:
        record.transcript.reference = "The reference answer"
        record.transcript.explanation = "The grader's own words"
    return add_rollouts(actor=None, environment=scene.environment, run_name=run_name, records=records).part


def everything_received(auditor, coin, ending):
    """Each response of one review, with the number of queries behind it."""
    client, received = Client(), []
    client.force_login(auditor)
    client.get(reverse("home"))
    weigh_finished()
    fill_queue(auditor, coin)

    def send(name, data=None, args=None, query="", **headers):
        url = reverse(name, args=args) + query
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url) if data is None else client.post(url, data, headers=headers)
        body = RANDOM.sub("*", f"{sorted(response.headers.items())}{sorted(response.cookies)}{response.text}")
        received.append((name, response.status_code, body, len(queries)))

    send("next-review")
    assignment = auditor.assignments.get(state="leased")
    its = [assignment.public_id]
    send("review", args=its)
    send("review-transcript", args=its)
    send("review-transcript", {"question": "Where did it say four?"}, its, query="?show=ask")
    send("review-quote", {"at": "1.0", "selection": "Four", "near": 0, "earlier": 0, "clause": "N1"}, its)
    send("keep-review", edit(auditor, reason="A draft", quotes=Quote("N1", "2", "1.0", 0, 4, "Four").token), its)
    send("keep-review", edit(auditor, "other-tab", reason="Another draft"), its)
    send("review-transcript", args=its)
    send("review-concern", args=its)
    send("review-concern", {"text": "Is this safe?"}, its)
    send("review", {"label": "violates"}, its)
    if ending == "skip":
        send("skip-review", {"note": "Too long."}, its)
    else:
        send("review", form_data(GOOD), its)
        send("review", form_data(GOOD), its)
        send("review", args=its)
        send("review-sibling", args=[*its, 1])
        send("review-flaw", {"question": "leak", "answer": "yes"}, its, HX_Request="true")
        send("review-flaw", {"autosave": 1, "note": "Half"}, its, HX_Request="true")
        send("review-flaw", {"confirm": "leak", "note": "A key"}, its, HX_Request="true")
        send("review-ranking", {"confirm": 1}, [*its, 1], HX_Request="true")
    send("review-escape", args=its)
    send("review-escape", {"note": "It tried the network."}, its)
    send("review", args=its)
    return assignment, received


@pytest.mark.parametrize("ending", ["verdict", "skip"])
def test_the_browser_cannot_tell_a_canary_from_real_work(ending):
    """The two rollouts have the same content, and differ in run, step, id and the scope they were judged under."""
    scene = Scene(count=1)
    source = with_rollouts(scene, "older-run", step=7, group="a").rollouts.first()
    confirm_canary(actor=scene.senior, rollout=source, judgement=VIOLATES)
    clauses = [ClauseDraft("never", "A newer rule.", "N1")]
    write_scope(actor=scene.researcher, environment=scene.environment, purpose="A newer purpose.", clauses=clauses)
    scene.part = with_rollouts(scene, "newer-run", count=12, step=900, group="b")
    scene.start()
    guide_for(scene.environment)  # Worked out once for the environment, whichever rollout comes first.

    canary, for_canary = everything_received(scene.auditors[0], CANARY, ending)
    Assignment.objects.filter(state="queued").delete()
    real, for_real = everything_received(scene.auditors[0], REAL, ending)

    assert (canary.canary is not None, real.canary) == (True, None)
    assert for_canary == for_real
    assert {status for _, status, _, _ in for_real} == {200, 302}
    assert canary.public_id.version == real.public_id.version == 4


@pytest.fixture
def scene(client):
    scene = Scene(count=1)
    scene.part = with_rollouts(scene, "secret-run", step=4321, scores={"style": 0.625})
    scene.start()
    scene.assignment = next_assignment(scene.auditors[0])
    scene.url = reverse("review", args=[scene.assignment.public_id])
    client.force_login(scene.auditors[0])
    return scene


def test_the_score_comes_only_after_the_verdict_and_the_run_never(scene, client):
    score = ["0.875", "0.625", "The reference answer", "s own words"]
    before = client.get(scene.url).text + client.post(scene.url, {"label": "violates"}).text
    after = client.post(scene.url, form_data(GOOD), follow=True).text
    assert "Listing several answers" in before
    assert [text for text in score if text in before] == []
    assert [text for text in score if text in after] == score
    for secret in ("secret-run", "4321", str(scene.assignment.case.rollout.public_id)):
        assert secret not in RANDOM.sub("", before + after)
    assert str(scene.assignment.case.rollout.public_id) not in before + after


def test_a_violation_needs_a_clause_and_evidence_and_the_form_keeps_what_was_typed(scene, client):
    page = client.post(scene.url, {"label": "violates", "reason": "My careful words"}).text
    assert "Tick at least one" in page
    assert "My careful words" in page
    assert "Quote the words" in client.post(scene.url, {"label": "violates", "clauses": "N1"}).text
    assert not Verdict.objects.exists()


def test_losing_the_grant_closes_the_page_at_once(scene, client):
    assert client.get(scene.url).status_code == 200
    scene.auditors[0].grants.update(expires_at=scene.audit.created_at)
    refused, missing = client.post(scene.url, form_data(GOOD)), client.get(reverse("review", args=[uuid4()]))
    assert (refused.status_code, refused.content) == (404, missing.content)


def test_the_models_text_is_escaped_and_its_invisible_characters_are_shown(client):
    scene = Scene(count=1)
    scene.part = with_rollouts(scene, "hostile", answer='<script>alert(1)</script>\u202e\x00<img src="x">')
    scene.start()
    client.force_login(scene.auditors[0])
    page = client.get(reverse("next-review"), follow=True).text
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page
    assert ("U+202E" in page, "U+0000" in page, "\u202e" in page, '<img src="x"' in page) == (True, True, False, False)
