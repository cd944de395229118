import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from findings.results import result_of
from reviews.actions.audits import review_now
from reviews.actions.dispatch import next_assignment
from reviews.models import Audit, Case, Desk
from rollouts.actions import add_rollouts
from rollouts.models import Rollout
from rollouts.removal import remove_import
from rollouts.transcript import Message, ToolCall
from tests.queries import count_queries
from tests.reviews.work import GOOD, VIOLATES, Scene, review
from tests.rollouts.factories import make_record, make_run

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene(client):
    scene = Scene(count=1)
    records = [
        make_record("a", 'She said "Grüße"', step=1, group="g1", reward=1.0),
        make_record("b", "Plain.", step=1, group="g1", reward=0.0),
        make_record("c", "Plain.", step=2, group="g2", reward=0.5),
        make_record("d", "Plain.", step=3),
    ]
    records[2].transcript.messages.append(Message("assistant", [], [ToolCall("1", "bash", {"cmd": ["cat KEY.txt"]})]))
    records[3].transcript.reference = "Only in the reference"
    scene.part = add_rollouts(actor=None, environment=scene.environment, run_name="mixed", records=records).part
    scene.url = reverse("browse", args=[scene.part.public_id])
    client.force_login(scene.researcher)
    return scene


def ids(response):
    return "".join(rollout.source_id for rollout, _ in response.context["rows"])


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "abcd"),
        ({"step_from": 2}, "cd"),
        ({"step_to": 1, "reward_from": 0.1}, "a"),
        ({"reward_to": 0}, "b"),
        ({"advantage_from": 0.5}, "a"),
        ({"advantage_to": -0.5}, "b"),
        ({"group": "g1"}, "ab"),
        ({"tool": "bash"}, "c"),
        ({"text": '"GRÜSSE"'}, "a"),
        ({"text": "key.txt"}, "c"),
        ({"text": "plain", "step_from": 3}, "d"),
        ({"text": "only in the reference"}, ""),
        ({"text": "role"}, ""),
    ],
)
def test_filters(scene, client, filters, expected):
    assert ids(client.get(scene.url, filters)) == expected


def test_a_bad_filter_says_what_is_wrong(scene, client):
    assert "Enter a whole number" in client.get(scene.url, {"step_from": "early"}).text


def test_a_search_that_runs_out_of_time_says_so_and_carries_on(scene, client, monkeypatch):
    monkeypatch.setattr("rollouts.browse.SEARCH_SECONDS", -1)
    monkeypatch.setattr("rollouts.browse.SEARCH_CHUNK", 3)
    first = client.get(scene.url, {"text": "plain"})
    assert (ids(first), "Carry on searching" in first.text) == ("bc", True)
    second = client.get(scene.url, {"text": "plain", "cursor": first.context["page"].cursor})
    assert (ids(second), second.context["page"].cursor) == ("d", None)


def test_a_rollout_opens_beside_its_group_and_no_other(scene, client):
    a, b, c, _ = scene.part.rollouts.order_by("pk")
    page = client.get(reverse("rollout", args=[b.public_id]))
    assert [rollout for rollout, _ in page.context["group"]] == [a, b]
    both = client.get(reverse("beside", args=[b.public_id, a.public_id])).text
    assert ("Grüße" in both, "Plain." in both) == (True, True)
    assert client.get(reverse("beside", args=[b.public_id, c.public_id])).status_code == 404


def test_the_list_needs_no_more_queries_for_more_rows(scene, client):
    longer = reverse("browse", args=[make_run(scene.environment, count=60).public_id])
    assert count_queries(client, longer) == count_queries(client, scene.url)


def test_a_rollout_sent_to_review_is_served_first_and_moves_no_estimate(client):
    scene = Scene(count=40)
    audit = scene.start(size=8)
    picked = scene.part.rollouts.filter(case=None).first()
    client.force_login(scene.researcher)
    client.post(reverse("send-to-review", args=[picked.public_id]))
    assert scene.vote(VIOLATES, VIOLATES).rollout == picked
    assert result_of(audit).counted == []


def test_an_import_goes_with_its_unjudged_audits():
    scene = Scene()
    scene.start()
    review_now(actor=scene.researcher, part=scene.part)
    assert next_assignment(scene.researcher)
    remove_import(actor=scene.researcher, job=scene.part.imports.get())
    assert [model.objects.count() for model in (Rollout, Case, Audit)] == [0, 0, 0]


def test_an_import_stays_while_a_verdict_depends_on_it_but_a_later_one_can_go():
    scene = Scene(name="growing")
    scene.start()
    review(scene.auditors[0], GOOD)
    make_run(scene.environment, count=5, name="growing", start=30)
    first, later = scene.part.imports.order_by("pk")
    with pytest.raises(ValidationError, match="Verdicts on 1 rollout depend"):
        remove_import(actor=scene.researcher, job=first)
    remove_import(actor=scene.researcher, job=later)
    assert (Rollout.objects.count(), Audit.objects.count()) == (30, 1)


def test_the_people_page_warns_when_the_name_that_auditors_see_is_a_runs(scene, client):
    url = reverse("grants", args=[scene.environment.public_id])
    assert "also the name of a run" not in client.get(url).text
    make_run(scene.environment, name=scene.environment.name)
    assert "also the name of a run" in client.get(url).text


def test_a_researcher_takes_up_extends_and_stops_an_audit(client):
    scene = Scene(count=4, name="growing")
    audit = scene.start(size=4)
    make_run(scene.environment, count=2, name="growing", start=4)
    client.force_login(scene.researcher)

    def press(name):
        return client.post(reverse(f"{name}-audit", args=[audit.public_id]), follow=True)

    press("take-up")
    assert Desk.objects.get(user=scene.researcher).audit == audit
    assert "2 of the later rollouts were added" in press("extend").text
    assert "The audit is stopped" in press("stop").text
    assert "Start a new one" in press("extend").text
