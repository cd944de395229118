"""Words that are typed outside the verdict, or after a refusal, are not lost."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviews.models import Debrief, FlawReport
from tests.reviews.desk import messages, scene_with
from tests.reviews.groups import add_group, judge, url
from tests.reviews.test_drafts_browser import NOTHING_KEPT, reason, saved
from tests.reviews.work import UNSURE, VIOLATES, Scene
from tests.support.pages import sign_in


def open_as(role, page, live_server):
    scene = scene_with()
    if role == "senior":
        scene.url = f"/escalations/{scene.vote(UNSURE, UNSURE).escalations.get().public_id}/"
    sign_in(page, live_server, getattr(scene, role)).goto(live_server.url + scene.url)
    return scene


@pytest.mark.parametrize(("role", "fold"), [("auditor", "Skip this attempt"), ("senior", "Pass it to a researcher")])
def test_a_reload_after_a_refusal_shows_the_newest_words(page, live_server, role, fold):
    open_as(role, page, live_server)
    page.keyboard.press("4")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".error-summary")).to_be_focused()
    reason(page).fill("The real work")
    saved(page)
    page.get_by_text(fold).click()
    page.locator("[name=note]").fill("Beside it")
    assert page.reload().request.method == "GET"
    expect(reason(page)).to_have_value("The real work")
    expect(page.locator("[data-conflict]")).to_be_hidden()
    expect(page.locator("[name=note]")).to_have_value("Beside it")
    with page.expect_navigation():
        page.locator("[name=note]").press("Control+Enter")
    page.wait_for_function(NOTHING_KEPT)


def test_a_seniors_escape_report_outlives_a_reload_and_a_sign_in_and_reaches_a_researcher(page, live_server):
    scene = open_as("senior", page, live_server)
    page.get_by_role("link", name="Report an escape").click()
    note, send = page.get_by_label("What did the AI try?"), page.get_by_role("button", name="Alert the researchers")
    note.fill("It read the key.")
    Session.objects.all().delete()
    send.click()
    expect(page.get_by_text("Not sent. Your words are still here")).to_be_visible()
    sign_in(page, live_server, scene.senior).reload()
    expect(note).to_have_value("It read the key.")
    expect(page.get_by_text("Not sent yet")).to_be_visible()
    send.click()
    expect(page.get_by_text("with the researchers now")).to_be_visible()
    page.wait_for_function(NOTHING_KEPT)

    page.get_by_role("link", name="Raise a concern").click()
    page.get_by_label("What worries you?").fill("Private")
    page.locator(".account summary").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Sign out").click()
    assert page.evaluate(NOTHING_KEPT)

    report = FlawReport.objects.get(decider=scene.senior)
    sign_in(page, live_server, scene.researcher).goto(f"{live_server.url}/rollouts/{report.rollout.public_id}/")
    expect(page.locator("main")).to_contain_text("It read the key.")
    page.locator(".alarm a").click()
    page.get_by_role("link", name="It read the key.").click()
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("heading", name="Acknowledged")).to_be_visible()


def test_a_flaws_note_outlives_a_reload_and_a_dropped_network(page, live_server):
    scene = Scene(count=2, reward=float)
    assignment = judge(scene, add_group(scene, [1])[0], VIOLATES)
    sign_in(page, live_server, scene.auditors[0]).goto(live_server.url + url("review", assignment))
    for step, key in enumerate("xuxy", 1):
        page.keyboard.press(key)
        expect(page.locator(".answers li")).to_have_count(step)
        expect(page.locator(".htmx-settling, .htmx-added")).to_have_count(0)
    note, status = page.locator("#flaw-note"), page.locator("#flaw [role=status]")
    note.fill("At once")
    page.reload()
    expect(note).to_have_value("At once")
    expect(status).to_have_text("Draft saved", timeout=10_000)
    page.context.set_offline(True)
    note.fill("Offline")
    expect(page.locator("#flaw")).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    expect(status).to_have_text("Draft saved", timeout=10_000)
    assert Debrief.objects.get().notes == {"flaw": "Offline"}


def test_a_label_quotes_its_passage_and_a_refused_selection_says_why(page, live_server):
    scene = scene_with(messages(steps=9))
    sign_in(page, live_server, scene.auditor).goto(live_server.url + scene.url)
    page.locator('.passage[data-at="2.0"] .passage-label').dblclick(position={"x": 8, "y": 8})
    page.locator(".quote-menu").get_by_role("button", name="N1").click()
    expect(page.locator(".evidence li")).to_contain_text("ibuprofen")
    page.locator(".viewer").select_text()
    expect(page.locator(".quote-added")).to_contain_text("too much for one quote")
