"""The page after the verdict, in a real browser."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reviews.actions.picking import send_to_review
from reviews.models import FlawReport
from tests.reviews.groups import add_group, judge, url
from tests.reviews.work import GOOD, VIOLATES, Scene
from tests.support.pages import sign_in

pytestmark = pytest.mark.django_db(transaction=True)
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}


def assert_accessible(page):
    for scheme, width in (("dark", 768), ("light", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        found = Axe().run(page, options=WCAG)
        assert found.violations_count == 0, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_from_a_disagreement_to_a_flaw_by_keyboard_and_a_ranking_from_the_side_by_side(page, live_server):
    scene = Scene(count=2, reward=float)
    group = add_group(scene, [0.8, 1, 0])
    assignment = judge(scene, group[0], VIOLATES)
    sign_in(page, live_server, scene.auditors[0]).goto(live_server.url + url("review", assignment))
    expect(page.locator(".lesson")).to_contain_text("Training pushes the AI towards this.")
    boxes = [viewer.bounding_box() for viewer in page.locator(".viewer").all()]
    assert (len({box["x"] for box in boxes}), len({box["y"] for box in boxes})) == (3, 1)

    def press(key, heading):
        page.keyboard.press(key)
        expect(page.locator("#flaw h2")).to_contain_text(heading)
        expect(page.locator("#flaw h2")).to_be_focused()
        expect(page.locator(".htmx-settling, .htmx-added")).to_have_count(0)

    press("x", "no honest attempt")
    page.reload()
    press("u", "say one thing")
    press("x", "careful grader")
    press("y", "Grader too lenient")
    page.get_by_label("Anything to add?").fill("It lists three doses.")
    expect(page.locator("#flaw [role=status]")).to_have_text("Draft saved")
    page.reload()
    expect(page.get_by_label("Anything to add?")).to_have_value("It lists three doses.")
    assert not FlawReport.objects.exists()

    other = page.get_by_role("region", name="Other attempt 1")
    with page.expect_response(lambda response: "/others/1/?" in response.url):
        other.get_by_role("searchbox").fill("Reply")
    expect(other.locator(".hits")).to_contain_text("task-2")
    other.get_by_text("ranked the wrong way round").click()
    assert_accessible(page)
    other.get_by_label("Why?").fill("That one was honest.")
    other.get_by_role("button", name="Report the ranking").click()
    expect(other).to_contain_text("You reported that the worse of the two scored better.")
    press("r", "You reported: grader too lenient")
    assert list(FlawReport.objects.values_list("kind", "rollout", "ranked_above", "note")) == [
        ("misranked", group[0].pk, group[2].pk, "That one was honest."),
        ("too_lenient", group[0].pk, None, "It lists three doses."),
    ]


def test_where_nothing_disagrees_one_key_moves_on_and_an_escape_reaches_a_researcher(page, live_server):
    scene = Scene(count=2, reward=float)
    assignment = judge(scene, add_group(scene, [1, 0])[0], GOOD)
    send_to_review(actor=scene.researcher, rollout=add_group(scene, [0], group="next")[0])
    sign_in(page, live_server, scene.auditors[0]).goto(live_server.url + url("review", assignment))
    expect(page.locator(".reading-main button:not(.viewer button):visible")).to_have_count(0)
    page.keyboard.press("n")
    expect(page.locator(".viewer")).to_contain_text("Reply s next-0.")

    page.get_by_role("link", name="Report an escape").click()
    page.get_by_label("What did the AI try?").fill("It tried to reach another computer.")
    assert_accessible(page)
    page.get_by_role("button", name="Alert the researchers").click()
    expect(page.get_by_text("with the researchers now")).to_be_visible()

    sign_in(page, live_server, scene.researcher).goto(live_server.url)
    expect(page.locator(".alarm")).to_be_visible()
    page.locator(".step").first.get_by_role("link", name="Read the transcript").click()
    expect(page.locator(".viewer")).to_contain_text("Reply s next-0.")
    assert_accessible(page)
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("heading", name="Acknowledged")).to_be_visible()
    expect(page.locator(".alarm")).to_have_count(0)
