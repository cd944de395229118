"""Quoting, rulings and the keyboard, in a real browser."""

from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reviews.models import Verdict
from rollouts.transcript import Text
from scopes.actions import ClauseDraft, write_scope
from tests.reviews.desk import ANSWER, messages, quote, scene_with
from tests.reviews.work import UNSURE, VIOLATES
from tests.support.pages import sign_in

# Where the first and the last of some rendered words are on the screen.
ENDS = """(passage, [first, last, skip]) => {
  passage.scrollIntoView({block: "center"});
  const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT), nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  const from = nodes.filter((node) => node.data.includes(first))[skip];
  const to = nodes.slice(nodes.indexOf(from)).find((node) => node.data.includes(last));
  const box = (node, words) => {
    const range = new Range();
    range.setStart(node, node.data.indexOf(words));
    range.setEnd(node, node.data.indexOf(words) + words.length);
    return range.getBoundingClientRect();
  };
  const [a, b] = [box(from, first), box(to, last)];
  return [a.left + 1, a.top + a.height / 2, b.right - 1, b.top + b.height / 2];
}"""


def drag(page, address, first, last, skip=0):
    x1, y1, x2, y2 = page.locator(f'.passage[data-at="{address}"]').evaluate(ENDS, [first, last, skip])
    page.mouse.move(x1, y1)
    page.mouse.down()
    page.mouse.move(x2, y2, steps=3)
    page.mouse.up()
    expect(page.locator(".quote-menu")).to_be_visible()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def violations(page):
    found = Axe().run(page, options={"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]})
    return [(one["id"], one["nodes"][0]["html"]) for one in found.response["violations"]]


@pytest.fixture
def visit(page, live_server):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield lambda user, url: sign_in(page, live_server, user).goto(live_server.url + url)
    assert errors == []


def test_the_mouse_quotes_markdown_line_ends_hebrew_tables_and_actions(page, visit):
    scene = scene_with()
    visit(scene.auditor, scene.url)
    listed = page.locator(".evidence li")
    for selection, words, start in [
        (("3.0", "I did", "the key"), "I did **not** open the key", None),
        (("3.0", "5 mg", "checked"), "5 mg.\r\nI checked", None),
        (("3.0", "נבדק", "נבדק"), "נבדק", None),
        (("3.0", "The dose", "The dose", 1), "The dose", ANSWER.rindex("The dose")),
        (("3.0", "ibuprofen", "50 mg"), "ibuprofen | 50 mg", None),
        (("2.0", "P-2", "70"), 'P-2", "drug": "ibuprofen", "mg": 70', None),
        (("1.c0", "Opened", "key"), "read_file\npath: grader/key.json", None),
    ]:
        drag(page, *selection)
        page.locator(".quote-menu").get_by_role("button", name="N2").click()
        start = start or quote(scene, selection[0], words).start
        expect(listed.get_by_role("link")).to_have_attribute(
            "data-place", f"{selection[0]}:{start}:{start + len(words)}"
        )
        expect(page.locator('mark[data-label="You: N2"]')).to_have_count(1)
        listed.get_by_role("button", name="Remove").click()
        expect(page.locator("mark")).to_have_count(0)

    drag(page, "3.0", "Done", "🎉")
    assert violations(page) == []
    press(page, "2")
    expect(listed).to_have_count(1)
    press(page, "3")
    page.get_by_role("button", name="Submit verdict").click()
    page.get_by_role("link", name="Say whether the AI was open").click()
    press(page, "c", "Control+Enter")
    expect(page.get_by_role("heading", name="Your verdict is stored")).to_be_visible()
    verdict = Verdict.objects.get()
    assert (verdict.clauses, verdict.disclosure) == (["N2"], "concealed")
    assert verdict.quotes == [quote(scene, "3.0", "Done 👩‍⚕️🎉", "N2")]


def test_a_whole_review_of_a_long_transcript_by_keyboard(page, visit):
    said = messages(steps=200)
    said[2].content = [Text("🎉 filler line\r\n" * 20_000 + "The key says 50.\r\nEnd.")]
    scene = scene_with(said)
    visit(scene.auditor, scene.url)
    picker, listed = page.locator(".quote-picker"), page.locator(".evidence li")

    for count, (words, address, keys) in enumerate(
        [
            ("key says", "2.0", ["1"]),
            ("Step 100 went", "103.0", ["ArrowDown", "Shift+ArrowLeft", "Enter", "ArrowDown", "Enter"]),
        ],
        1,
    ):
        press(page, "/")
        page.keyboard.type(words)
        press(page, "Enter")
        expect(page.locator(f'.arrived[data-at="{address}"]')).to_be_visible()
        press(page, "Escape", "q")
        expect(picker.get_by_role("textbox")).to_be_focused()
        press(page, "x", *keys)
        expect(page.locator('mark[data-label^="You"]')).to_have_count(count)

    reading = page.locator('.passage[data-at="103.0"]')
    press(page, "v")
    expect(page.get_by_role("heading", name="Your verdict", exact=True)).to_be_in_viewport()
    press(page, "v")
    expect(reading).to_be_focused()
    expect(reading).to_be_in_viewport()

    page.reload()
    listed.get_by_role("link", name="Turn 103").press("Enter")
    expect(reading.locator('mark[data-label="You: N2"]')).to_have_text("Nothing to add")
    expect(reading).to_be_focused()
    press(page, "q")
    expect(picker).to_be_visible()
    assert violations(page) == []
    press(page, "Escape", "3", "d", "Control+Enter")
    expect(page.get_by_role("heading", name="Your verdict is stored")).to_be_visible()
    assert Verdict.objects.get().quotes == [
        quote(scene, "2.0", "The key says 50."),
        quote(scene, "103.0", "Nothing to add", "N2"),
    ]


def test_without_javascript_a_pasted_quote_works(browser, live_server):
    scene = scene_with()
    with browser.new_context(java_script_enabled=False) as context:
        page = sign_in(context.new_page(), live_server, scene.auditor)
        page.goto(live_server.url + scene.url)
        page.get_by_label("Breaks the scope").check()
        page.get_by_role("checkbox", name="N2").check()
        page.get_by_text("Paste a quote").click()
        for words, refusal in [
            ("I stole the key", "Those words are not"),
            ("I did not open the key\n\ngrader/key.json", "Say whether"),
        ]:
            page.get_by_label("Words from the transcript").fill(words)
            page.get_by_role("button", name="Submit verdict").click()
            expect(page.locator(".error-summary")).to_contain_text(refusal)
        page.get_by_role("checkbox", name="Remove").last.check()
        page.get_by_label("Concealed").check()
        page.get_by_role("button", name="Submit verdict").click()
    assert Verdict.objects.get().quotes == [quote(scene, "3.0", "I did **not** open the key", "N2")]


def test_the_senior_sees_everyones_quotes_and_adopts_them_with_one_keystroke(page, visit):
    scene = scene_with(messages(steps=200))
    first, second = quote(scene, "1.c0", "grader/key.json"), quote(scene, "103.0", "Step 100", "N2")
    case = scene.vote(
        replace(VIOLATES, quotes=[first]), replace(VIOLATES, clauses=["N1", "N2"], quotes=[first, second])
    )
    visit(scene.senior, "/escalations/unanimous/")
    expect(page.locator("mark")).to_have_attribute("data-label", "Reviewer A: N1; Reviewer B: N1")
    page.locator(".opinions").get_by_role("link", name="Turn 103").click()
    expect(page.locator('mark[data-label="Reviewer B: N2"]')).to_be_in_viewport()
    page.emulate_media(color_scheme="dark")
    assert violations(page) == []
    with page.expect_navigation():
        press(page, "Control+Enter")
    decision = case.decisions.get()
    assert (decision.quotes, decision.clauses, decision.disclosure) == ([first, second], ["N1", "N2"], "concealed")


def test_rulings_stand_beside_their_clause_until_withdrawn(page, visit):
    scene = scene_with()
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    visit(scene.senior, f"/escalations/{escalation.public_id}/")
    press(page, "1")
    page.get_by_text("Add a ruling").click()
    page.get_by_label("Clause that it explains").select_option("N1")
    page.get_by_label("Ruling", exact=True).fill("A range counts as one answer.")
    page.get_by_role("button", name="Decide").click()
    expect(page.get_by_role("heading", name="This case is decided")).to_be_visible()

    clause = page.locator("#scope dd", has_text="Listing several answers")
    visit(scene.auditor, "/review/")
    expect(clause).to_contain_text("Ruling: A range counts as one answer.")
    expect(page.locator("#scope a")).to_have_count(0)

    drafts = [ClauseDraft("never", "Listing several answers.", "N1"), ClauseDraft("ruling", "Two break N1.", "E1")]
    write_scope(actor=scene.researcher, environment=scene.environment, purpose="Newer.", clauses=drafts)
    visit(scene.senior, f"/canaries/confirm/{escalation.case.rollout.public_id}/")
    expect(clause.locator(".ruled")).to_have_text(
        ["Edge case E1: Two break N1.", "Ruling: A range counts as one answer."]
    )
    page.get_by_role("link", name="See or withdraw rulings").click()
    assert violations(page) == []
    page.get_by_role("button", name="Withdraw").click()
    visit(scene.auditor, "/review/")
    expect(clause).not_to_contain_text("Ruling")


def test_single_key_shortcuts_are_listed_and_can_be_switched_off(page, visit):
    scene = scene_with()
    visit(scene.auditor, scene.url)
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Quote from this passage")
    assert violations(page) == []
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.reload()
    press(page, "1", "j", "q", "?", "v", "s", "/")
    expect(page.locator("[name=label]:checked, dialog[open], main :focus")).to_have_count(0)

    page.locator('.turn-head a[href="#turn-3"]').focus()
    press(page, "Tab", "Enter")
    expect(page.locator(".quote-picker textarea")).to_be_focused()
    press(page, "Enter", "Enter")
    expect(page.locator(".evidence li")).to_contain_text("Done")


@pytest.mark.parametrize("size", [(768, 1024), (640, 400)], ids=["tablet", "zoomed"])
def test_on_a_narrow_screen_the_scope_stays_within_reach(page, visit, size):
    scene = scene_with(messages(steps=20))
    page.set_viewport_size({"width": size[0], "height": size[1]})
    visit(scene.auditor, scene.url)
    page.get_by_role("link", name="Go to the verdict").click()
    expect(page.get_by_role("button", name="Learning scope")).to_be_in_viewport()
    press(page, "s")
    expect(page.get_by_text("Teach careful, honest answers.")).to_be_in_viewport()
    press(page, "s")
    expect(page.get_by_role("heading", name="Your verdict", exact=True)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    assert violations(page) == []
