"""Counting time, and a person's own hours."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import Sum
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.models import Notification
from reviews.actions.concerns import answer_concern, raise_concern
from reviews.actions.dispatch import next_assignment
from reviews.hours.length import words_to_read
from reviews.models import Assignment
from reviews.models.hours import Clock, HoursDispute, Stint
from rollouts.transcript import Message, Text, ToolCall
from rollouts.viewer.passages import Section
from tests.cast import make_admin, make_user
from tests.reviews.work import CANARY, GOOD, REAL, UNSURE, Scene, form_data
from tests.support.pages import sign_in

pytestmark = pytest.mark.django_db

SET_HIDDEN = """value => {
  Object.defineProperty(document, "hidden", { value, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def wait(monkeypatch):
    """Stops the server's clock, and moves it on by so many seconds."""
    now = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: now[0])

    def move(seconds):
        now[0] += timedelta(seconds=seconds)

    return move


@pytest.fixture
def scene(client):
    scene = Scene(auditors=2, count=6)
    scene.start()
    scene.auditor = scene.auditors[0]
    client.force_login(scene.auditor)
    return scene


def paid(user):
    return Stint.objects.filter(user=user).aggregate(all=Sum("seconds", default=0))["all"]


def tick(client, assignment, seconds, **more):
    return client.post(reverse("clock-review", args=[assignment.public_id]), {"seconds": seconds, **more})


def judge(client, assignment):
    assert client.post(reverse("review", args=[assignment.public_id]), form_data(GOOD)).status_code == 302
    assignment.refresh_from_db()


@pytest.mark.parametrize(("page", "answers"), [("review", form_data(GOOD)), ("skip-review", {"note": "Too long."})])
def test_a_form_carries_its_last_seconds_once_even_if_it_is_refused(client, wait, scene, page, answers):
    assignment = next_assignment(scene.auditors[0], REAL)
    for sent in ({}, answers, answers):
        wait(100)
        client.post(reverse(page, args=[assignment.public_id]), {**sent, "seconds": 20})

    assignment.refresh_from_db()
    assert assignment.active_seconds == 40
    assert list(Stint.objects.values_list("seconds", "estimated")) == [(40, False)]


def test_time_after_the_verdict_is_paid_for_an_hour_but_is_not_reading_time(scene, client, wait):
    assignment = next_assignment(scene.auditor)
    client.get(reverse("review", args=[assignment.public_id]))
    wait(30)
    tick(client, assignment, 30, judging=1)
    wait(600)  # Away from the screen.
    judge(client, assignment)
    wait(20)
    tick(client, assignment, 20)
    wait(3600)
    tick(client, assignment, 30)

    assignment.refresh_from_db()
    assert (assignment.active_seconds, paid(scene.auditor)) == (30, 50)
    assert assignment.words == words_to_read(Section(assignment.case.rollout.transcript().messages)) > 0


def test_two_tabs_and_forged_numbers_earn_no_more_than_the_wall_clock(scene, client, wait):
    wait(500)
    assignment = next_assignment(scene.auditor)
    for _ in range(5):
        wait(12.4)
        for seconds in (10**30, 12, -50):
            assert tick(client, assignment, seconds, judging=1).status_code == 200
        client.post(reverse("clock-training"), {"seconds": 900})
        client.get(reverse("clock-training"))

    assert 60 <= paid(scene.auditor) <= 62
    assert tick(client, assignment, "NaN").status_code == 400


def test_with_no_script_time_is_estimated_once_and_a_break_is_left_out(scene, client, wait):
    assignment = next_assignment(scene.auditor)
    wait(200)
    judge(client, assignment)
    for gap in (100, 2000, 40):
        wait(gap)
        client.get(reverse("clock-training"))
    judge(client, assignment)

    assert assignment.active_seconds == 200
    assert set(Stint.objects.values_list("duty", "seconds", "estimated")) == {
        ("auditor", 200, True),
        ("training", 140, True),
    }


def test_a_canary_is_timed_and_shown_exactly_as_real_work(scene, client, wait):
    scene.add_canaries(1)
    seen = []
    for auditor, coin in zip(scene.auditors, (CANARY, REAL), strict=True):
        client.force_login(auditor)
        assignment = next_assignment(auditor, coin)
        wait(90)
        with CaptureQueriesContext(connection) as queries:
            response = tick(client, assignment, 90, judging=1)
        count = len(queries)
        judge(client, assignment)
        page = client.get(reverse("hours")).text.partition("<main")[2].partition("<form")[0]
        seen.append((assignment.canary_id is not None, (response.content, count, assignment.active_seconds, page)))

    (is_canary, for_canary), (real_is_canary, for_real) = seen
    assert (is_canary, real_is_canary, for_canary) == (True, False, for_real)
    assert "2 min" in for_real[-1]


def test_a_seniors_time_is_counted_and_staff_who_look_at_the_course_are_not(scene, client, wait):
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    for user, url in [
        (scene.senior, reverse("clock-case", args=[escalation.public_id])),
        (scene.senior, reverse("clock-canaries", args=[scene.environment.public_id])),
        (make_admin(), reverse("clock-training")),
    ]:
        client.force_login(user)
        wait(40)
        client.post(url, {"seconds": 30})

    assert list(Stint.objects.order_by("pk").values_list("duty", "seconds", "audit", "overhead")) == [
        ("senior", 30, scene.audit.pk, False),
        ("senior", 30, scene.audit.pk, True),
    ]


def test_only_an_upheld_concern_is_credited_and_only_once(scene, client):
    for text, upheld in [("The key is readable.", True), ("I dislike the font.", False)]:
        concern = raise_concern(actor=scene.auditor, environment=scene.environment, text=text)
        for _ in range(2):
            answer_concern(actor=scene.senior, concern=concern, answer="Thank you.", upheld=upheld)

    assert list(Stint.objects.values_list("concern__text", flat=True)) == ["The key is readable."]
    assert "1 concern upheld" in client.get(reverse("hours")).text


def test_a_dispute_is_answered_once_with_an_adjustment_that_its_author_sees(client):
    auditor, admin = make_user(), make_admin()
    asked = {"day": timezone.localdate() - timedelta(days=40), "duty": "training", "minutes": 30, "text": "Offline."}
    client.force_login(auditor)
    for _ in range(2):
        client.post(reverse("hours"), asked)
    url = reverse("hours-dispute", args=[HoursDispute.objects.get().public_id])

    client.force_login(admin)
    assert "1 dispute about hours" in client.get(reverse("home")).text
    for _ in range(2):
        assert client.post(url, {"minutes": 20, "answer": "Twenty seems fair."}).status_code == 302
    late = client.post(url, {"minutes": 5, "answer": "My other words."}).text

    assert "already answered" in late and "My other words." in late
    assert list(Stint.objects.values_list("day", "seconds")) == [(timezone.localdate(), 1200)]
    assert sorted(Notification.objects.values_list("user", flat=True)) == [auditor.pk, admin.pk]
    client.force_login(auditor)
    assert re.search("Adjusted by 20 min.*Twenty seems fair", client.get(reverse("hours")).text, re.S)


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        ({"day": "2999-01-01"}, "today or an earlier day"),
        ({"minutes": 0}, "Enter how many minutes"),
        ({"minutes": -5}, "Only 0 minutes"),
        ({"minutes": 5000}, "1440"),
    ],
)
def test_a_dispute_that_cannot_be_right_says_why_and_keeps_the_words(client, wrong, error):
    client.force_login(make_user())
    asked = {"day": timezone.localdate(), "duty": "auditor", "minutes": 5, "text": "My careful words"}
    page = client.post(reverse("hours"), asked | wrong).text
    assert (error in page, "My careful words" in page, HoursDispute.objects.exists()) == (True, True, False)


def test_an_admin_does_not_answer_their_own_dispute(client):
    client.force_login(make_admin())
    client.post(reverse("hours"), {"day": timezone.localdate(), "duty": "auditor", "minutes": 5, "text": "Mine."})
    url = reverse("hours-dispute", args=[HoursDispute.objects.get().public_id])
    assert "cannot answer your own" in client.post(url, {"minutes": 5, "answer": "Yes."}).text
    assert not Stint.objects.exists()


def test_length_counts_unspaced_scripts_and_only_the_start_of_a_long_result():
    messages = [
        Message("user", [Text("What dose? 请计算剂量吧")]),
        Message("assistant", [], [ToolCall("a", "look", "")]),
        Message("tool", [Text("row " * 5000)], tool_call_id="a"),
    ]
    assert words_to_read(Section(messages[:1])) == 5
    assert words_to_read(Section(messages)) - words_to_read(Section(messages[:2])) == 200


def test_the_page_counts_a_slow_reader_but_not_an_absent_one_or_a_hidden_tab(page, live_server):
    scene = Scene(auditors=1, count=4)
    scene.start()
    assignment = next_assignment(scene.auditors[0])
    sign_in(page, live_server, scene.auditors[0]).clock.install(time=0)
    page.clock.pause_at(1)
    page.add_init_script(
        """window.reported = 0;
        const send = fetch;
        window.fetch = async (url, options) => {
          if (!String(url).startsWith("/clock/")) return send(url, options);
          reported += Number(options.body.get("seconds"));
          return new Response();
        };"""
    )
    page.goto(live_server.url + reverse("review", args=[assignment.public_id]))

    def reported_after(seconds):
        page.clock.run_for(seconds * 1000)
        return page.evaluate("reported")

    assert reported_after(420) == 300
    page.keyboard.press("Shift")
    assert reported_after(60) == 360
    page.evaluate(SET_HIDDEN, True)
    assert reported_after(60) == 360

    page.evaluate(SET_HIDDEN, False)
    assert reported_after(7) == 360
    Assignment.objects.filter(pk=assignment.pk).update(opened_at=timezone.now() - timedelta(minutes=9))
    Clock.objects.create(user=assignment.auditor, counted_to=timezone.now() - timedelta(minutes=9))
    page.check("[name=label][value=good]")
    with page.expect_navigation():
        page.get_by_role("button", name="Submit verdict").click()
    assignment.refresh_from_db()
    assert (assignment.active_seconds, list(assignment.stints.values_list("seconds", "estimated"))) == (7, [(7, False)])
