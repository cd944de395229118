import json

import pytest

from rollouts.formats import Report, jsoncursor, limits, native
from rollouts.formats.source import Source
from rollouts.transcript import Image, Message, Reasoning, Text, ToolCall
from tests.rollouts.files import lines, places, read, row, write

ROWS = [row("Café – “four”", id="a", step=1, reward=0.5), row("5", id="b", step=2, reward=1)]
CLEAN = lines(*ROWS)


def essence(records):
    return [(record.id, record.step, record.reward, record.transcript) for record in records]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(b"".join(lines(each).encode("utf-8-sig") for each in ROWS), id="two marked files joined"),
        pytest.param(CLEAN.encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.encode("utf-16-be"), id="utf-16 with no mark"),
        pytest.param(CLEAN.encode("cp1252"), id="windows-1252"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="crlf"),
        pytest.param(CLEAN.replace("\n", "\r"), id="cr"),
        pytest.param("\n" + CLEAN.replace("\n", "\n \n"), id="empty lines"),
        pytest.param(CLEAN.rstrip(), id="no last line ending"),
        pytest.param(CLEAN.replace("\n", "", 1), id="joined with no line ending"),
        pytest.param(CLEAN.replace("\n", ",\n"), id="commas after lines"),
        pytest.param(CLEAN + "\0" * 50, id="zeros left by a crash"),
        pytest.param(f"```json\n{json.dumps(ROWS, indent=2)}\n```\n", id="array in a code fence"),
        pytest.param(f"```jsonl\n{CLEAN}```\n", id="lines in a code fence"),
        pytest.param(json.dumps(ROWS), id="array"),
        pytest.param(json.dumps(ROWS, indent=2, ensure_ascii=False).encode("cp1252"), id="indented array"),
        pytest.param(lines(*(json.dumps(each, indent=2) for each in ROWS)), id="indented objects"),
        pytest.param(CLEAN.replace("0.5", '"0.5"').replace('"step": 2', '"step": "2.0"'), id="numbers as text"),
        pytest.param(CLEAN.replace('"reward"', '"Reward"').replace('"role"', '"ROLE"'), id="keys in another case"),
    ],
)
def test_a_file_saved_another_way_reads_the_same(tmp_path, content):
    records, report = read(write(tmp_path / "odd.jsonl", content))
    assert essence(records) == essence(read(write(tmp_path / "clean.jsonl", CLEAN))[0])
    assert (len(records), report.problems) == (2, [])


def test_bad_rows_are_reported_by_line_and_keep_their_place(tmp_path):
    content = lines("{broken", row(), "", row(reward="0,5"), {"id": "x"}, "[1]", row(step=1.5), row())
    records, report = read(write(tmp_path / "a.jsonl", content + '{"messages": [{"ro'))

    assert [(record.id, record.line) for record in records] == [("a.jsonl/1", 2), ("a.jsonl/6", 8)]
    assert [(problem.line, problem.message) for problem in report.problems] == [
        (1, "This is not valid JSON: expecting property name enclosed in double quotes at column 2."),
        (4, "“reward” must be a number such as 0.5, not “0,5”."),
        (5, "This rollout has no “messages”."),
        (6, "A rollout must be an object, not “[1]”."),
        (7, "“step” must be a whole number from 0 up, not “1.5”."),
        (9, jsoncursor.CUT_OFF),
    ]


def test_what_python_writes_but_json_forbids_is_read(tmp_path):
    rows = [row("a\0b \ud83d", reward=float("nan")), row(reward=float("-inf"), scores={"x\0": 1})]
    records, report = read(write(tmp_path / "a.jsonl", lines(*map(json.dumps, rows), row("a\u2028b\x85c"))))

    assert [record.transcript.messages[1].content[0].text for record in records] == [
        *("a\0b \\ud83d", "Four.", "a\u2028b\x85c")
    ]
    assert (report.scored, report.mean_reward, report.problems, records[1].scores) == (0, None, [], {"x\\x00": 1})


def test_an_array_is_read_piece_by_piece_up_to_where_it_breaks(tmp_path, monkeypatch):
    monkeypatch.setattr("rollouts.formats.jsoncursor.HEAD", 50)
    monkeypatch.setattr("rollouts.formats.jsonfiles.HEAD", 50)
    content = "[\n" + ",\n".join(json.dumps(row("x" * n, reward=n)) for n in range(40)) + ',\n{"messages": oops}'
    records, report = read(write(tmp_path / "a.json", content + " " * 100 + "]"))
    assert ([record.reward for record in records], places(report)) == (list(range(40)), [("a.json", 42)])


def test_rows_past_a_limit_are_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROLLOUT_BYTES", 20_000)
    nested = [json.dumps(row(metadata="@")).replace('"@"', "[" * depth + "]" * depth) for depth in (300, 5000)]
    records, report = read(
        write(tmp_path / "a.jsonl", lines(row(), row("x" * 50_000), *nested, row(id="i" * 501), row()))
    )
    assert [record.line for record in records] == [1, 6]
    assert [problem.message for problem in report.problems] == [
        *(limits.TOO_LARGE, limits.TOO_DEEP, limits.TOO_DEEP, "The id is longer than 500 characters.")
    ]


@pytest.mark.parametrize(
    ("fields", "is_native"),
    [
        ({}, True),
        ({"model": "m", "scores": {"format": 1}, "metadata": {"reward": 1}}, True),
        ({"reward": None, "judge_score": 3}, True),
        ({"score": 1}, False),
        ({"Total Reward": 1}, False),
        ({"metrics": {"public_reward": 1}}, False),
        ({"reward": 1, "iteration": 4}, False),
        ({"messages": [{"role": "user", "content": "2 + 2?"}], "response": "4"}, False),
    ],
)
def test_rows_that_need_a_field_mapping_are_not_claimed(tmp_path, fields, is_native):
    source = Source([("a.jsonl", write(tmp_path / "a.jsonl", lines(row(**fields))))], tmp_path, Report())
    assert native.detect(source.files["a.jsonl"]) is is_native


def test_a_reward_under_another_name_in_later_rows_is_pointed_out(tmp_path):
    (_, record), report = read(write(tmp_path / "a.jsonl", lines(row(reward=0), row(score=1))))
    assert (record.reward, record.transcript.metadata) == (None, {"score": 1})
    assert "“score” was kept as metadata. If it is the reward, name it “reward”." in report.warnings


def test_keys_in_another_case_are_mended_but_not_in_what_the_model_wrote(tmp_path):
    call = {"ID": "c", "Function": {"Name": "add", "Arguments": {"Text": 1}}}
    said = [{"Role": "assistant", "Content": [{"Type": "text", "Text": "Hm."}], "toolCalls": [call]}]
    shouted = {"MESSAGES": said, "Scores": {"Answer": 1}, "Metadata": {"Step": 1}}
    (record,), _ = read(write(tmp_path / "a.jsonl", lines(shouted)))
    assert record.transcript.messages == [Message("assistant", [Text("Hm.")], [ToolCall("c", "add", {"Text": 1})])]
    assert (record.scores, record.transcript.metadata) == ({"Answer": 1}, {"Step": 1})


def test_half_a_surrogate_pair_written_as_bytes_is_not_taken_for_windows_1252(tmp_path):
    (record,), _ = read(write(tmp_path / "a.jsonl", lines(row("é \ud83d")).encode(errors="surrogatepass")))
    assert record.transcript.messages[1].content == [Text("é \\ud83d")]


def test_openai_and_anthropic_tool_use_give_the_same_transcript(tmp_path):
    call = {"id": "c", "function": {"name": "add", "arguments": '{"a": 2}'}}
    openai = [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "4"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,QQ=="}}]},
    ]
    used = {"type": "tool_use", "id": "c", "name": "add", "input": {"a": 2}}
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QQ=="}}
    anthropic = [
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, used]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "4"}, image]},
    ]
    content = lines({"messages": openai}, {"system": "Be brief.", "messages": anthropic})
    records, _ = read(write(tmp_path / "a.jsonl", content))

    expected = [
        Message("system", [Text("Be brief.")]),
        Message("assistant", [Reasoning("Hm.")], [ToolCall("c", "add", {"a": 2})]),
        Message("tool", [Text("4")], tool_call_id="c"),
        Message("user", [Image("image/png", "QQ==")]),
    ]
    assert [record.transcript.messages for record in records] == [expected, expected]


def test_calls_without_ids_are_paired_in_order_and_unknown_blocks_are_kept(tmp_path):
    calls = [{"id": None, "function": {"name": name, "arguments": "not json"}} for name in "ab"]
    said = [{"role": "assistant", "content": [{"type": "new", "x": 1}], "tool_calls": calls}]
    said += [{"role": "tool", "content": name} for name in "ab"]
    (record,), _ = read(write(tmp_path / "a.jsonl", lines({"messages": said})))

    asked, *results = record.transcript.messages
    assert [(call.id, call.arguments) for call in asked.tool_calls] == [(r.tool_call_id, "not json") for r in results]
    assert results[0].tool_call_id != results[1].tool_call_id
    assert asked.content == [Text('{"type":"new","x":1}')]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("# Run 7", "a comment"),
        ('{"reward": None}', "Python's spelling"),
        ('{"id": 1,}', "remove the comma"),
        ("{'id': 1}", "plain double quotes"),
    ],
)
def test_slips_of_the_hand_are_named(tmp_path, line, cause):
    records, report = read(write(tmp_path / "a.jsonl", lines(line, row())))
    assert (len(records), places(report)) == (1, [("a.jsonl", 1)])
    assert cause in report.problems[0].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"columns": ["prompt", "response"], "data": [["q", "a"],]}', "remove the comma"),
        (CLEAN + '{"messages": [], "reward": 1,}', "remove the comma"),
        (f'[{json.dumps(row())}, {{"reward": None}}]', "Python's spelling"),
    ],
)
def test_a_slip_at_the_very_end_is_not_taken_for_a_file_cut_off(tmp_path, text, cause):
    [problem] = read(write(tmp_path / "a.json", text))[1].problems
    assert cause in problem.message


def test_a_row_cut_at_any_place_is_said_to_be_cut_off(tmp_path):
    last = json.dumps({"a": [True, False, None, float("nan"), -float("inf"), -1.5e-30, "é🩺\n"]})
    for end in range(1, len(last)):
        [problem] = read(write(tmp_path / "a.jsonl", CLEAN + last[:end]))[1].problems
        assert problem.message == jsoncursor.CUT_OFF, last[:end]


@pytest.mark.parametrize(
    "written",
    [
        {"prompt": "2 + 2?", "messages": [{"role": "assistant", "content": "Four."}]},
        {"messages": [{"from": "human", "value": "2 + 2?"}, {"from": "gpt", "value": "Four."}]},
        {"messages": [{"role": "human", "content": "2 + 2?"}, {"role": "ai", "content": "Four."}]},
    ],
)
def test_other_ways_to_write_a_conversation_give_the_same_turns(tmp_path, written):
    [record], _ = read(write(tmp_path / "a.jsonl", lines(written)))
    assert record.transcript.messages == [Message("user", [Text("2 + 2?")]), Message("assistant", [Text("Four.")])]


def test_a_group_and_a_mark_under_other_names_are_not_lost(tmp_path):
    for fields in ({"group_id": "g", "reward": 1}, {"group": "g", "correct": True}):
        [record], _ = read(write(tmp_path / "a.jsonl", lines(row(**fields))))
        assert (record.group, record.reward) == ("g", 1)


def test_what_gateways_and_data_frames_add_to_messages_keeps_its_meaning(tmp_path):
    nan = float("nan")
    calls = json.dumps([{"id": "1", "function": {"name": "add", "arguments": "{}"}}])
    said = [
        {"role": "assistant", "content": nan, "tool_calls": calls, "reasoning_details": [{"text": "Add."}]},
        {"role": "tool", "content": "No.", "is_error": True, "tool_calls": nan},
        {"role": "assistant", "content": "4", "error": nan, "thinking_blocks": [{"thinking": "Guess."}]},
    ]
    missing = dict.fromkeys(["system", "error", "reference", "scores", "metadata"], nan)
    [record], _ = read(write(tmp_path / "a.jsonl", lines(row(messages=said, **missing))))
    assert (record.scores, record.transcript.metadata) == ({}, {})
    asked, result, answer = record.transcript.messages
    assert (asked.content, asked.tool_calls) == ([Reasoning("Add.")], [ToolCall("1", "add", {})])
    assert result.error == "The tool reported an error."
    assert answer == Message("assistant", [Reasoning("Guess."), Text("4")])
    assert (record.transcript.error, record.transcript.reference) == ("", "")
