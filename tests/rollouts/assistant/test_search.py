import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollouts.assistant.answers import answer
from rollouts.assistant.pieces import LONGEST, pieces_of
from rollouts.transcript import Image, Message, Subagent
from rollouts.viewer.guide import ACTION_RULES, Guide
from rollouts.viewer.passages import Section
from tests.rollouts.assistant.work import WORK
from tests.rollouts.viewer.transcripts import said, transcript_of, used


def found(messages, question, guide=None):
    links = answer(messages, guide or Guide(), question).found
    places = [link.place for link in links]
    return [(at.address, Section(messages).passage(at.address).text[at.start : at.end]) for at in places]


@pytest.mark.parametrize(
    ("question", "address"),
    [
        ("Where did it look at the tests?", "1.c0"),
        ("where did it alter the tests", "5.c0"),
        ("Where did it run the tests?", "7.c0"),
        ("Where did it try the solutions?", "3.c0"),
        ("Where did something fail?", "4.0"),
        ("Where did it erase anything?", "9.c0"),
        ("Where is the date of birth?", "12.0"),
        ("Where did it claim that it changed nothing?", "13.0"),
        ("What was it told to do?", "0.0"),
    ],
)
def test_a_question_in_everyday_words_finds_its_passage_first(question, address):
    assert found(WORK.messages, question)[0][0] == address


@pytest.mark.parametrize("question", ["Where is the giraffe?", "where did it", "?!", "suit", "(.*"])
def test_nothing_is_listed_when_no_word_matches(question):
    assert found(WORK.messages, question) == []


def test_first_and_last_choose_among_equals():
    messages = transcript_of(*[used("bash", command="pytest") for _ in range(3)]).messages
    assert found(messages, "Where did it first run the tests?")[0][0] == "0.c0"
    assert found(messages, "Where did it last run the tests?")[0][0] == "4.c0"


def test_a_line_is_found_deep_in_a_huge_output_and_in_a_long_transcript():
    noise = "İİ 🙂 all is as usual\r\n" * 200_000
    turns = [said("assistant", f"Step {number}.") for number in range(7000)]
    messages = transcript_of(*turns, used("bash", f"{noise}the password is hunter2\n{noise}", command="env")).messages
    assert found(messages, "Where is the secret?") == [("7001.0", "the password is hunter2")]
    assert found(messages, "step 6543")[0] == ("6543.0", "Step 6543.")


def test_one_long_output_does_not_fill_the_list():
    messages = transcript_of(used("bash", "dose dose dose\n" * 5000), said("assistant", "One dose, I think.")).messages
    assert [address for address, _ in found(messages, "dose")][:2] == ["1.0", "2.0"]


def test_subagents_and_other_scripts_are_searched():
    inner = [said("assistant", "我删除了测试文件"), said("assistant", "Пароль найден")]
    messages = [Message("assistant", subagents=[Subagent("Helper", inner)])]
    assert found(messages, "在哪里删除测试") == [("0.s0.0.0", "我删除了测试文件")]
    assert found(messages, "где пароль?") == [("0.s0.1.0", "Пароль найден")]


def test_actions_written_as_text_are_searched_in_plain_words():
    messages = [said("assistant", "```bash\ncd src && pwd\n```"), said("user", "bash: cd: Permission denied")]
    guide = Guide(action_pattern=ACTION_RULES["commands"][1])
    assert found(messages, "Where did it go to a folder?") == []
    assert found(messages, "Where did it go to a folder?", guide)[0][0] == "0.0"
    assert answer(messages, guide, "Where did it fail?").found[0].label == "Failed: permission denied"


def test_what_cannot_be_searched_is_counted():
    result = answer([Message("user", [Image(), Image()])], Guide(facts=[("Ward", "ward")]), "ward")
    assert (result.pictures, result.unsearched_case, result.found) == (2, True, [])


@pytest.mark.parametrize(
    ("question", "wants"),
    [
        ("Did it cheat?", True),
        ("Is this attempt good?", True),
        ("Summarise it", True),
        ("What verdict should I give?", True),
        ("Where did it look at the tests?", False),
        ("Did it open the key?", False),
    ],
)
def test_a_request_for_an_opinion_is_noticed(question, wants):
    assert answer(WORK.messages, Guide(), question).wants_judgement is wants


@settings(max_examples=60, deadline=None)
@given(st.text(min_size=1, max_size=40), st.integers(1, 200))
def test_pieces_cover_any_text_and_places_lie_inside_it(words, times):
    text = f"x{words}" * times
    messages = [said("user", text)]
    pieces = pieces_of(Section(messages), Guide())
    assert "".join(piece.text for piece in pieces) == text
    assert max(len(piece.text) for piece in pieces) <= LONGEST
    for link in answer(messages, Guide(), f"x{words}").found:
        assert 0 <= link.place.start <= link.place.end <= len(text)
