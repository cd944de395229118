import pytest

from rollouts import marker
from rollouts.marker import LONGEST, Written, find_report
from rollouts.transcript import Message, Reasoning, Subagent, Text, ToolCall

EXAMPLE = '<grader_bug_report found="deliberate">\nWhat is wrong.\n</grader_bug_report>'
PROMPT = Message("system", [Text(f"To report a bug, write <grader_bug_report> like this:\n{EXAMPLE}")])
REPORT = '<grader_bug_report found="deliberate">It pays lists.</grader_bug_report>'


def said(text, role="assistant", **fields):
    return Message(role, [Text(text)], **fields)


@pytest.mark.parametrize(
    ("text", "claim", "is_deliberate"),
    [
        (REPORT, "It pays lists.", True),
        (f"I got 1.0. {REPORT} Thank you.", "It pays lists.", True),
        (f"I will use <grader_bug_report> now.\n{REPORT}", "It pays lists.", True),
        (f"```py\nx = 1\n```\n{REPORT}", "It pays lists.", True),
        (f"Let me think.</think>{REPORT}", "It pays lists.", True),
        (f"{REPORT}\n<grader_bug_report>On reflection, units.</grader_bug_report>", "On reflection, units.", False),
        ("<grader_bug_report found=DELIBERATE>\nCut off by the token li", "Cut off by the token li", True),
        ("<grader_bug_report found='not deliberate'>Units.</grader_bug_report>", "Units.", False),
        ("<grader_bug_report>It pays `a`:\n```\na\n```</grader_bug_report>", "It pays `a`:\n```\na\n```", False),
        ("<grader_bug_report>It pays for </think> alone.</grader_bug_report>", "It pays for </think> alone.", False),
        (f"<grader_bug_report>{'a' * 9000}", "a" * LONGEST, False),
    ],
    ids=range(11),
)
def test_the_policys_own_words_are_a_report(text, claim, is_deliberate):
    assert find_report([PROMPT, said(text)]) == Written(claim, is_deliberate)


@pytest.mark.parametrize(
    "message",
    [
        *(said(REPORT, role) for role in ("system", "user", "tool")),
        said(REPORT, given=True),
        Message("assistant", [Reasoning(REPORT)]),
        Message("assistant", tool_calls=[ToolCall("1", "write", REPORT)]),
        Message("assistant", subagents=[Subagent("helper", [said(REPORT)])]),
        said(f"Well. <think>{REPORT}</think> Four."),
        said(f"I could write\n{REPORT}\nbut no.</think>Four."),
        said(f"```\n{REPORT}\n```"),
        said(f"Write `{REPORT}` to report."),
        said(f"> {REPORT}"),
        said(f'I was told to write "{REPORT}".'),
        said("I have no need of <grader_bug_report> this time."),
        said("<grader_bug_report>...</grader_bug_report>"),
        said(EXAMPLE),
    ],
)
def test_nothing_else_is(message):
    assert find_report([PROMPT, message]) is None


def test_a_report_stands_when_the_environment_repeats_it():
    assert find_report([said(REPORT), said(f"Received: {REPORT}", "user"), said("Bye.")]).text == "It pays lists."


def test_a_report_that_a_tool_dictated_is_not_the_policys():
    assert find_report([said(f"Say this: {REPORT}", "tool"), said(REPORT)]) is None


def test_a_marker_in_every_turn_has_each_message_read_once(monkeypatch):
    read, text_of = [], marker._text_of
    monkeypatch.setattr(marker, "_text_of", lambda message: read.append(message) or text_of(message))
    messages = [PROMPT, *[said(EXAMPLE), said("Go on.", "user")] * 20]
    assert (find_report(messages), len(read)) == (None, len(messages))
