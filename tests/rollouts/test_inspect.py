import json
import struct
import zlib

import zstandard

from rollouts.transcript import Image
from tests.rollouts.files import inspect_log, inspect_sample, places, read, write, write_zip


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
