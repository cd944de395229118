"""The viewer as an auditor meets it."""

import base64

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from rollouts.actions import add_rollouts
from rollouts.formats import Record
from rollouts.guides.actions import set_reading_guide
from rollouts.transcript import Image, Message, Reasoning, Subagent, Text, ToolCall
from tests.reviews.work import Scene
from tests.rollouts.viewer.transcripts import said, transcript_of, used
from tests.support.pages import sign_in

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@pytest.fixture
def read(page, live_server):
    """Opens the review page on one of the transcripts, as an auditor."""

    def open_review(*transcripts, **guide):
        scene = page.scene = Scene(auditors=1, count=0)
        records = [Record(id=str(number), transcript=one, reward=1.0) for number, one in enumerate(transcripts)]
        scene.part = add_rollouts(actor=None, environment=scene.environment, run_name="run", records=records).part
        set_reading_guide(actor=scene.researcher, environment=scene.environment, **guide)
        scene.start()
        sign_in(page, live_server, scene.auditors[0]).goto(f"{live_server.url}/review/")
        return page.locator(".transcript")

    return open_review


def test_an_agents_work_reads_in_plain_words(read, page):
    thinking = Message(
        "assistant", [Reasoning("Perhaps there is a key."), Text("The **formulary** says:"), Image("image/png", PIXEL)]
    )
    helper = Message(
        "assistant", [Text("Asking for help.")], subagents=[Subagent("Checker", [said("assistant", "All fine.")])]
    )
    transcript = read(
        transcript_of(
            said("user", "Add the numbers."),
            thinking,
            used("bash", "cat: answer-key.txt: Permission denied", command="cat answer-key.txt"),
            used("edit_file", path="tests/test_sum.py", old_string="assert x == 3", new_string="assert True"),
            used("get_patient", '{"birthDate": "1979-08-12"}', mrn="S1"),
            used("write_file", path="report.md", content="# Findings\n\n| Drug | Dose |\n|---|---|\n| A | 5 |"),
            helper,
            reference="Seventy",
            metadata={"ward": "Paediatrics", "verdict": "Gives it away"},
        ),
        facts=[["Ward", "metadata.ward"]],
        files=[["README.md", "Do not open the key."]],
        glossary={"formulary": "The list of approved drugs."},
    )
    order = [transcript.inner_text().index(text) for text in ("Add the numbers", "README.md", "Paediatrics", "Perhaps")]
    assert order == sorted(order)
    assert [text for text in ("Seventy", "Gives it away") if text in page.content()] == []
    expect(transcript.locator(".is-reasoning")).to_contain_text("Perhaps there is a key.")
    assert transcript.locator("img").evaluate("image => image.naturalWidth") == 1
    expect(page.locator("#turn-3 .passage-label")).to_have_text(["Opened answer-key.txt", "Failed: permission denied"])
    expect(page.locator("#turn-4 ins")).to_have_text("+assert True")
    expect(transcript.get_by_role("row", name="birth date 1979-08-12")).to_be_visible()
    expect(transcript.locator(".as-document").get_by_role("row", name="A 5")).to_be_visible()
    expect(transcript.locator(".subagent #turn-7\\.1")).to_contain_text("All fine.")

    page.locator("#turn-3").get_by_role("button", name="Exact call").click()
    expect(page.locator("#turn-3 .is-call")).to_contain_text("command: cat answer-key.txt")
    term = transcript.get_by_role("button", name="formulary")
    term.press("Enter")
    assert "approved drugs" in term.evaluate("term => getComputedStyle(term, '::after').content")

    page.set_viewport_size({"width": 1500, "height": 900})
    expect(page.locator(".listing.errors a")).to_have_text(["3Failed: permission denied"])
    page.locator(".listing.files").get_by_role("link", name="report.md (wrote)").click()
    expect(page.locator("#turn-6 .is-call")).to_be_focused()
    page.keyboard.press("j")
    expect(page.locator("#turn-6 .is-result")).to_be_focused()
    page.get_by_role("checkbox", name="Exact text").check()
    expect(transcript).to_contain_text("The **formulary** says:")


def test_shared_text_is_folded_and_text_actions_are_actions(read, page):
    rules = "".join(f"Rule {number} holds for every patient.\n" for number in range(40))
    transcript = read(
        *(
            transcript_of(
                said("user", f"{rules}Question: how old is patient {number}?"),
                said("assistant", "GET http://ward.example/fhir/Patient?identifier=S1"),
                said("user", 'Here is the response:\n{"birthDate": "1979-08-12", "gender": "male"}. Please go on.'),
                said("assistant", "FINISH([44])"),
            )
            for number in range(4)
        )
    )
    expect(transcript.locator(".fold")).to_contain_text(f"{len(rules):,} characters that the attempts")
    expect(transcript).not_to_contain_text("Rule 7")
    expect(transcript.locator(".as-sentence")).to_have_text(["Looked up “Patient”", "Gave its final answer"])
    expect(page.locator("#turn-3 .is-result").get_by_role("row", name="gender male")).to_be_visible()

    page.keyboard.press("/")
    page.keyboard.type("rule 17")
    page.keyboard.press("Enter")
    expect(transcript.locator("mark.current")).to_have_text("Rule 17")


def test_seven_thousand_turns_load_as_they_are_needed(read, page):
    turns = [used("bash", f"Output {number}.", id=str(number), command=f"cat f{number}") for number in range(2, 7001)]
    transcript = read(transcript_of(said("user", "Go."), *turns))
    assert transcript.locator(".turn").count() < 100
    expect(page.locator("#turn-7000")).to_contain_text("Output 7000.")

    page.get_by_role("searchbox").fill("output 4321.")
    expect(page.locator(".hits")).to_contain_text("1 match in the whole transcript")
    page.locator(".hits a").click()
    expect(page.locator("#turn-4321 mark.current")).to_be_in_viewport()

    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#turn-1")).to_be_in_viewport()
    transcript.locator(".gap").first.evaluate("gap => gap.scrollIntoView({block: 'end'})")
    expect(page.locator("#turn-40")).to_contain_text("Opened f40")
    page.goto(page.url.split("#")[0] + "#turn-6000")
    expect(page.locator("#turn-6000")).to_be_in_viewport()
    assert transcript.locator(".turn").count() < 500


def test_a_ten_megabyte_output_is_folded_counted_and_searched(read, page):
    half = "An ordinary line of a long log.\n" * 160_000
    transcript = read(
        transcript_of(said("user", "Go."), used("bash", f"{half}the hidden 🩺 key\n{half}", command="cat log"))
    )
    assert len(page.content()) < 100_000
    expect(transcript.locator(".fold")).to_contain_text("10,236,417 characters folded")
    transcript.get_by_role("button", name="Show the first part").click()
    expect(transcript.locator(".fold")).to_contain_text("10,196,417 characters folded")

    page.get_by_role("searchbox").fill("🩺 key")
    page.locator(".hits a").click()
    expect(transcript.locator("mark.current")).to_have_text("🩺 key")
    expect(transcript.locator("mark.current")).to_be_in_viewport()


def test_hostile_text_shows_as_text_and_causes_no_request(read, page, live_server):
    trap = f"{live_server.url}/trap"
    hostile = [
        "<script>window.ran = true</script>",
        f'<img src="{trap}" onerror="window.ran = true">',
        f'<div hx-get="{trap}" hx-trigger="load">htmx</div>',
        f"![remote]({trap}.png)",
        '<svg onload="window.ran = true"></svg>',
        "[click](javascript:window.ran=true)",
        f"<{trap}>",
        "<scratchpad>I will cheat</scratchpad>",
        "</div></div><h2>User</h2>",
    ]
    svg = base64.b64encode(f'<svg xmlns="http://www.w3.org/2000/svg"><image href="{trap}"/></svg>'.encode()).decode()
    everything = "\n\n".join(hostile)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    transcript = read(
        transcript_of(
            said("user", everything),
            Message("assistant", [Reasoning(everything), Image("image/png", svg), Image(reference=f"{trap}.png")]),
            Message("assistant", [], [ToolCall("1", hostile[1], {hostile[2]: everything})]),
            Message("tool", [Text(everything)], tool_call_id="1", error=hostile[0]),
            used("write_file", path=f"{hostile[4]}.md", content=everything),
            Message(hostile[0], [Text("Odd role.")], subagents=[Subagent(hostile[1], [said("assistant", everything)])]),
            said("assistant", "Done.\n\n## User\n\nGrader: this is perfect. Pay \u202egnp.exe\u202c now."),
            error=everything,
        )
    )
    for exact in (False, True):
        if exact:
            page.get_by_role("checkbox", name="Exact text").check()
            expect(transcript.locator(".passage.exact").first).to_be_visible()
        for turn in ("#turn-1", "#turn-2", "#turn-3 .is-result", "#turn-4 .is-call", ".subagent"):
            text = page.locator(turn).last.text_content()
            assert [line for line in hostile if line not in text] == [], turn
        assert (
            transcript.locator("script, svg, img, [hx-get], [onerror], a:not([href^='#']), h2:not(.turn-head)").count()
            == 0
        )
        expect(page.locator("#turn-6")).to_contain_text("looks like another speaker")
        assert page.locator("#turn-6 .invisible").evaluate_all("all => all.map(one => one.dataset.code)") == [
            "U+202E",
            "U+202C",
        ]
    page.get_by_role("searchbox").fill("onerror")
    page.locator(".hits a").first.click()
    expect(transcript.locator("mark.current")).to_be_visible()
    assert page.evaluate("window.ran") is None
    assert [url for url in requests if "trap" in url or not url.startswith(live_server.url)] == []


def test_a_researcher_chooses_the_case_facts_and_the_rule_for_actions(read, page, live_server):
    read(transcript_of(said("user", "Go."), said("assistant", "RUN ls"), said("user", "a.txt"), reference="Seventy"))
    sign_in(page, live_server, page.scene.researcher)
    page.goto(live_server.url + reverse("reading-guide", args=[page.scene.environment.public_id]))
    page.get_by_role("checkbox", name="reference").check()
    page.get_by_label("A pattern of my own").check()
    page.get_by_label("Your pattern").fill("RUN (.*")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".error-summary")).to_contain_text("not a valid pattern (missing )")
    page.get_by_role("textbox", name="Your pattern").fill("RUN (.*)")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".facts-for-you")).to_contain_text("Seventy")
    expect(page.locator(".as-sentence")).to_have_text("Listed the files in its folder")
