import json
import struct
import zlib

import zstandard

from rollouts.formats import inspect_chunks, limits
from rollouts.transcript import Image, Message, Subagent, Text, ToolCall
from tests.rollouts.files import inspect_log, inspect_sample, places, read, row, write, write_zip


def read_log(tmp_path, *samples):
    return read(write(tmp_path / "log.json", json.dumps(inspect_log(*samples), indent=2)))


def test_grades_become_numbers_and_what_is_not_a_grade_is_no_reward(tmp_path):
    values = ["C", "P", "I", "N", "Yes", False, "0.25", 7, float("nan"), "maybe", [1, 0]]
    records, report = read_log(tmp_path, *(inspect_sample(n, value) for n, value in enumerate(values)))
    assert [record.reward for record in records] == [1, 0.5, 0, 0, 1, 0, 0.25, 7, None, None, None]
    assert report.warnings == ["“match” has values that are not a number or a grade. Those have no reward."]


def test_another_scorer_never_stands_in_for_the_first(tmp_path):
    both = inspect_sample(1, scores={"match": {"value": {"strict": True, "loose": 0}}, "judge": {"value": 9}})
    records, _ = read_log(tmp_path, both, inspect_sample(2, scores={"judge": {"value": 3}}))
    assert [(record.reward, record.scores) for record in records] == [
        (1, {"match.strict": 1, "match.loose": 0, "judge": 9}),
        (None, {"judge": 3}),
    ]


def test_attachments_errors_and_the_policy_s_tokens_are_kept(tmp_path):
    sample = inspect_sample(
        messages=[{"role": "user", "content": [{"type": "image", "image": "attachment://k"}]}],
        attachments={"k": "data:image/png;base64,QQ=="},
        error={"message": "Timed out"},
        model_usage={"grader": {"output_tokens": 900}, "m": {"output_tokens": 12}},
    )
    (record,), _ = read_log(tmp_path, sample)
    assert record.transcript.messages[0].content == [Image("image/png", "QQ==")]
    assert (record.transcript.error, record.transcript.reference, record.tokens) == ("Timed out", "4", 12)


def test_epochs_share_a_group_and_two_logs_share_nothing(tmp_path):
    for name in "ab":
        log = inspect_log(inspect_sample(), inspect_sample(epoch=2), task_id=name)
        write(tmp_path / f"{name}.json", json.dumps(log))
    records, _ = read(tmp_path)
    assert len({record.id for record in records}) == 4
    assert records[0].group == records[1].group != records[2].group == records[3].group


def test_an_unfinished_log_is_read_from_its_journal_past_a_bad_sample(tmp_path):
    members = {
        "_journal/start.json": json.dumps(inspect_log()),
        "samples/1_epoch_1.json": "{",
        "samples/2_epoch_1.json": json.dumps(inspect_sample(2)),
    }
    records, report = read(write_zip(tmp_path / "log.eval", members))
    assert ([record.reward for record in records], places(report)) == ([1], [("log.eval", 1)])
    assert report.problems[0].message.startswith("samples/1_epoch_1.json: This is not valid JSON")


def test_zstd_members_may_have_several_frames(tmp_path):
    body, directory = b"", b""
    for name, value in [(b"header.json", inspect_log()), (b"samples/1_epoch_1.json", inspect_sample())]:
        plain = json.dumps(value).encode()
        packed = zstandard.compress(plain[:20]) + zstandard.compress(plain[20:])
        shared = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, zlib.crc32(plain), len(packed), len(plain), len(name), 0)
        directory += b"PK\x01\x02\x3f\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name
        body += b"PK\x03\x04" + shared + name + packed
    end = b"PK\x05\x06" + struct.pack("<4H2IH", 0, 0, 2, 2, len(directory), len(body), 0)

    records, report = read(write(tmp_path / "log.eval", body + directory + end))
    assert ([record.reward for record in records], report.problems) == ([1], [])


def model_call(*said, reply, tokens=5, **fields):
    output = {"choices": [{"message": {"role": "assistant", **reply}}], "usage": {"output_tokens": tokens}}
    asked = [{"role": "user", "content": text} for text in said]
    return {"event": "model", "model": "m", "input": asked, "output": output, **fields}


def test_a_log_from_before_spans_gives_its_subagent_and_hides_its_grader(tmp_path):
    asks = {"content": "", "tool_calls": [{"id": "c", "function": "research", "arguments": {}}]}
    looks = {"content": "", "tool_calls": [{"id": "d", "function": "look", "arguments": {}}]}
    inner = [model_call("Find it.", reply=looks), {"event": "tool", "id": "d", "function": "look", "result": "Here."}]
    events = [
        model_call("Go.", reply=asks),
        {"event": "tool", "id": "c", "function": "research", "events": inner},
        {"event": "step", "type": "scorer", "action": "begin"},
        model_call("Grade it.", reply={"content": "C"}, tokens=90),
        {"event": "step", "type": "scorer", "action": "end"},
    ]
    said = [{"role": "user", "content": "Go."}, {"role": "assistant", **asks}]
    said.append({"role": "tool", "tool_call_id": "c", "content": "", "tool_error": "Lost."})
    sample = inspect_sample(messages=said, events=events, model_usage={"m": {"output_tokens": 100}})
    (record,), report = read_log(tmp_path, sample)

    theirs = [
        Message("user", [Text("Find it.")]),
        Message("assistant", [], [ToolCall("d", "look", {})]),
        Message("tool", [Text("Here.")], tool_call_id="d", name="look"),
    ]
    assert [message.subagents for message in record.transcript.messages] == [[], [], [Subagent("research", theirs)]]
    assert (record.tokens, record.transcript.messages[2].error, report.problems) == (10, "Lost.", [])


def test_a_provider_s_own_tool_is_a_call_with_its_result_and_audio_is_named(tmp_path):
    search = {"type": "tool_use", "tool_type": "web_search", "id": "s", "name": "search", "arguments": '{"q": "x"}'}
    sound = {"type": "audio", "audio": "data:audio/mpeg;base64,QQ==", "format": "mp3"}
    blocks = [{"type": "text", "text": "Looking."}, search | {"result": "Found."}, sound]
    (record,), _ = read_log(tmp_path, inspect_sample(messages=[{"role": "assistant", "content": blocks}]))
    assert record.transcript.messages == [
        Message("assistant", [Text("Looking.")], [ToolCall("s", "search", {"q": "x"})]),
        Message("tool", [Text("Found.")], tool_call_id="s", name="search"),
        Message("assistant", [Text("[The log has audio here (mp3), which cannot be shown.]")]),
    ]


def test_a_chunked_sample_that_lacks_a_piece_is_refused(tmp_path):
    members = {"header.json": json.dumps(inspect_log())}
    for number, starts in [(1, (0, 1)), (2, (1,)), (3, (0,))]:
        folder = f"samples/{number}_epoch_1"
        members[f"{folder}/sample.json"] = json.dumps({"id": number, "epoch": 1, "message_refs": [[0, 2]]})
        members |= {f"{folder}/messages/{n}.json": json.dumps([row()["messages"][n]]) for n in starts}
    records, report = read(write_zip(tmp_path / "log.eval", members))
    assert [len(record.transcript.messages) for record in records] == [2]
    assert [problem.message for problem in report.problems] == [inspect_chunks.INCOMPLETE] * 2


def test_an_attachment_used_many_times_counts_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROLLOUT_BYTES", 50_000)
    said = [{"role": "user", "content": "attachment://k"}] * 100
    records, report = read_log(tmp_path, inspect_sample(messages=said, attachments={"k": "x" * 1000}))
    assert (records, [problem.message for problem in report.problems]) == ([], [limits.TOO_LARGE])
