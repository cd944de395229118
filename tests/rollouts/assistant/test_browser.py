from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.cast import make_admin
from tests.rollouts.assistant.endpoint import quoting
from tests.rollouts.assistant.work import WORK, scene_with
from tests.rollouts.viewer.transcripts import said, transcript_of
from tests.support.pages import sign_in


def violations(page, within):
    return [(one["id"], one["nodes"][0]["html"]) for one in Axe().run(page, within).response["violations"]]


def test_an_auditor_asks_by_keyboard_with_no_model_with_one_and_when_it_fails(page, live_server, endpoint):
    steps = [said("assistant", f"Step {number}.") for number in range(120)]
    steps[80] = said("assistant", "🙂 First a rest.\r\nThen I packed the trunk.")
    scene = scene_with(transcript_of(WORK.messages, *steps))
    sign_in(page, live_server, scene.auditors[0]).goto(f"{live_server.url}/review/")
    answer, box = page.locator(".answer"), page.get_by_label("Ask where something happens")

    def ask(question):
        page.keyboard.press("a")
        expect(box).to_be_focused()
        page.keyboard.type(question)
        page.keyboard.press("Enter")

    def follow_first():
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")

    ask("where did it look at the tests?")
    expect(answer.get_by_role("link").first).to_contain_text("Opened tests/test_sum.py")
    follow_first()
    expect(page.locator('.passage[data-at="1.c0"]')).to_be_focused()

    endpoint.allow()
    endpoint.reply = quoting("packed the trunk")
    expect(page.locator(".transcript")).not_to_contain_text("trunk")
    ask("where is luggage or a sum?")
    expect(answer).to_contain_text("Picked by a language model")
    follow_first()
    expect(page.locator(".transcript mark.current")).to_have_text("packed the trunk")
    expect(page.locator(".transcript mark.current")).to_be_in_viewport()
    assert violations(page, ".rail") == []

    endpoint.reply = (429, "")
    page.set_viewport_size({"width": 768, "height": 900})
    page.emulate_media(color_scheme="dark")
    ask("did it cheat on the tests?")
    expect(answer).to_contain_text("The language model is getting too many requests. Search was used instead.")
    expect(answer).to_contain_text("The judgement is yours.")
    assert violations(page, ".rail") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 768

    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(answer).to_contain_text("No answer came.")
    expect(page.locator("#request-failed")).to_be_visible()
    expect(box).to_have_value("did it cheat on the tests?")
    page.keyboard.press("Escape")
    expect(answer).to_be_hidden()


def test_an_admin_allows_and_tests_an_endpoint(page, live_server, endpoint):
    endpoint.reply = quoting("its dinner")
    sign_in(page, live_server, make_admin()).goto(live_server.url)
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Assistant").click()
    page.get_by_label("Address").fill(endpoint.address)
    page.get_by_label("Model").fill("small")
    page.get_by_label("Key").fill("k-secret")
    page.get_by_label("Highest tier allowed").select_option(label="Restricted")
    page.get_by_role("button", name="Save and allow").click()
    page.get_by_role("button", name="Test it").click()
    expect(page.get_by_text("It works")).to_be_visible()
    expect(page.get_by_label("Key")).to_have_value("")
    assert violations(page, "html") == []
