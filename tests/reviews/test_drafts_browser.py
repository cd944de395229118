"""Nothing that a person typed is lost."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from reviews.actions.leases import expire_leases
from reviews.models import Assignment, Draft, Verdict
from tests.cast import PASSWORD
from tests.reviews.desk import scene_with
from tests.reviews.work import GOOD, UNSURE, review
from tests.support.pages import sign_in

# htmx notes the page's path there.
NOTHING_KEPT = "() => Object.keys({...sessionStorage, ...localStorage}).every((key) => key.startsWith('htmx'))"


@pytest.fixture
def scene(page, live_server):
    scene = scene_with()
    scene.url = live_server.url + scene.url
    sign_in(page, live_server, scene.auditor).goto(scene.url)
    return scene


def reason(page):
    return page.get_by_label("Reason", exact=True)


def state(page):
    return page.locator("[data-draft-state]")


def write(page, words):
    page.locator("[name=label][value=good]").check()
    reason(page).fill(words)


def saved(page):
    expect(state(page)).to_have_text("Draft saved", timeout=15_000)
    assert page.evaluate(NOTHING_KEPT)


def submit(page):
    page.get_by_role("button", name="Submit verdict").click()


def stored(page):
    expect(page.get_by_role("heading", name="Your verdict is stored")).to_be_visible()
    assert page.evaluate(NOTHING_KEPT)
    return Verdict.objects.last().reason


def test_a_draft_survives_a_reload_and_leaving_mid_sentence(scene, page):
    write(page, "Half a")
    page.reload()
    expect(reason(page)).to_have_value("Half a")
    saved(page)

    reason(page).fill("Half a thought, and its last wo")
    page.get_by_role("link", name="Raise a concern").click()
    page.wait_for_url("**/concern/")
    page.wait_for_function(NOTHING_KEPT)
    assert "last+wo" in Draft.objects.get().fields


@pytest.mark.parametrize("purpose", ["decision", "canary", "change"])
def test_the_other_forms_keep_drafts_with_their_quotes_too(scene, page, live_server, purpose):
    case = scene.vote(UNSURE, UNSURE)
    if purpose == "change":
        page.reload()
        page.get_by_text("I have changed my mind").click()
    else:
        escalation, rollout = case.escalations.get().public_id, case.rollout.public_id
        path = f"/escalations/{escalation}/" if purpose == "decision" else f"/canaries/confirm/{rollout}/"
        sign_in(page, live_server, scene.senior).goto(live_server.url + path)
    page.locator('.passage[data-at="3.0"]').first.press("q")
    page.locator(".quote-picker").get_by_role("button", name="R1").click()
    expect(page.locator(".evidence li")).to_have_count(1)
    write(page, "On reflection")
    saved(page)
    page.reload()
    expect(reason(page)).to_be_visible()
    expect(reason(page)).to_have_value("On reflection")
    expect(page.locator('mark[data-label="You: R1"]')).to_contain_text("Done")
    with page.expect_navigation():
        reason(page).press("Control+Enter")
    assert Draft.objects.get(purpose=purpose).fields == ""


def test_two_tabs_never_overwrite_each_other_or_a_verdict(scene, page):
    other = page.context.new_page()
    other.goto(scene.url)
    write(page, "From the first tab")
    saved(page)
    write(other, "From the second tab")
    submit(other)
    expect(other.locator("[data-conflict]")).to_be_focused()
    expect(other.locator("[data-conflict]")).to_contain_text("From the first tab")
    assert "first" in Draft.objects.get().fields

    other.get_by_role("button", name="Keep what is on this page").click()
    saved(other)
    reason(page).fill("From the first tab again")
    page.get_by_role("button", name="Use the other tab's").click()
    expect(reason(page)).to_have_value("From the second tab")

    submit(other)
    assert stored(other) == "From the second tab"
    reason(page).fill("Too late")
    expect(state(page)).to_contain_text("already finished")
    submit(page)
    expect(page.locator(".error-summary")).to_contain_text("already sent a verdict")
    expect(reason(page)).to_have_value("Too late")
    assert Verdict.objects.get().reason == "From the second tab"


def test_submit_while_signed_out_keeps_the_page_until_they_sign_in_again(scene, page):
    Session.objects.all().delete()
    write(page, "Typed while signed out")
    submit(page)
    expect(state(page)).to_contain_text("Not sent")
    with page.context.expect_page() as opened:
        page.locator("#request-failed").get_by_role("link", name="Sign in again").click()
    opened.value.locator("[name=login]").fill(scene.auditor.email)
    opened.value.locator("[name=password]").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()  # This changes the CSRF token.
    expect(opened.value.get_by_role("link", name="Raise a concern")).to_be_visible()
    submit(page)
    assert stored(page) == "Typed while signed out"


def test_a_dropped_network_is_shown_and_the_draft_is_retried(scene, page):
    page.context.set_offline(True)
    write(page, "Typed offline")
    submit(page)
    expect(state(page)).to_contain_text("Not sent")
    expect(page.locator("#request-failed")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    saved(page)
    expect(page.locator("#request-failed")).to_be_hidden()
    submit(page)
    assert stored(page) == "Typed offline"


def test_what_the_server_could_not_take_survives_a_reload_with_its_quotes(scene, page):
    page.route("**/keep/", lambda route: route.fulfill(status=503))
    page.locator('.passage[data-at="3.0"]').press("q")
    page.locator(".quote-picker").get_by_role("button", name="N1").click()
    write(page, "Typed in an outage")
    expect(page.locator("#request-failed")).to_contain_text("The server cannot be reached")
    expect(state(page)).to_contain_text("Not saved yet")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(reason(page)).to_have_value("Typed in an outage")
    expect(page.locator(".evidence li")).to_contain_text("Done")
    page.unroute("**/keep/")
    saved(page)


def test_a_draft_outlives_its_lease(scene, page, live_server):
    write(page, "Before lunch")
    saved(page)
    page.goto("about:blank")
    Assignment.objects.update(lease_ends_at=timezone.now() - timedelta(hours=1))
    expire_leases()
    assert {review(auditor, GOOD).case for auditor in scene.auditors[1:]} == {scene.assignment.case}
    page.goto(f"{live_server.url}/history/")
    page.get_by_role("link", name="Finish it").click()
    submit(page)
    assert stored(page) == "Before lunch"


def test_a_verdict_takes_one_request_and_its_score_opens_at_the_top(scene, page):
    posted = []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    write(page, "Sound.")
    saved(page)
    posted.clear()
    held = []
    page.route(scene.url, lambda route: held.append(route), times=1)
    page.get_by_role("button", name="Submit verdict").click()
    expect(state(page)).to_have_text("Sending…")
    expect(reason(page)).not_to_be_editable()
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()

    expect(page.get_by_role("heading", name="Your verdict is stored")).to_be_in_viewport()
    page.wait_for_load_state("networkidle")
    assert [url for url in posted if "/review/" in url and "/clock/" not in url] == [scene.url]
    assert (Verdict.objects.get().reason, page.evaluate("scrollY"), page.evaluate(NOTHING_KEPT)) == ("Sound.", 0, True)
    assert Assignment.objects.get(state="done").active_seconds is not None
