import json
import pickle

import pytest

from rollouts.formats import Report, limits
from rollouts.formats.source import Source, walk
from tests.rollouts.files import lines, places, read, row, write, write_zip


def test_a_folder_is_read_in_number_order_and_its_other_files_are_named(tmp_path):
    for step in (10, 2):
        write(tmp_path / f"{step}.jsonl", lines(row(step=step), row(step=step)))
    write(tmp_path / "notes/read me.txt", "Hello")
    write(tmp_path / "config.json", '{"rate": 1}')
    write_zip(tmp_path / "optimizer.pt", {"optimizer/data.pkl": b"\x80"})
    records, report = read(tmp_path)

    assert [record.id for record in records] == ["2/0", "2/1", "10/0", "10/1"]
    assert (report.passed_over, report.problems) == (["config.json", "notes/read me.txt", "optimizer.pt"], [])


def test_two_files_of_one_step_do_not_share_ids(tmp_path):
    for rank in (0, 1):
        write(tmp_path / f"rank{rank}.jsonl", lines(row(step=5)))
    assert [record.id for record in read(tmp_path)[0]] == ["5/0", "rank1.jsonl/0"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (pickle.dumps([row()]), "never loaded"),
        (b"PK\x03\x04 and no more", "zip file is damaged"),
        (b"PAR1 and no more", "Parquet file is damaged"),
        (b'{"question": "?"}', "The fields are: “question”."),
        (bytes(range(256)), "in no known format"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause(tmp_path, content, cause):
    records, report = read(write(tmp_path / "a.jsonl", content))
    assert (records, places(report)) == ([], [("a.jsonl", None)])
    assert cause in report.problems[0].message


def test_names_in_a_zip_never_reach_the_file_system(tmp_path):
    members = {"../../out.jsonl": lines(row()), f"{tmp_path}/abs.jsonl": lines(row()), "__MACOSX/._out.jsonl": "x"}
    records, report = read(write_zip(tmp_path / "a.zip", members))
    assert (len(records), report.passed_over) == (2, [])
    assert "out.jsonl/0" in [record.id for record in records]
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_a_zip_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 1000)
    records, report = read(write_zip(tmp_path / "a.zip", {"a.jsonl": lines(row(" " * 1_000_000))}))
    assert (records, places(report)) == ([], [("a.zip", None)])


def test_a_reader_can_claim_a_file_of_the_import_and_no_other(tmp_path):
    write(tmp_path / "secret.json", "{}")
    write(tmp_path / "job/trial/agent/trajectory.json", "{}")
    write(tmp_path / "job/trial/result.json", "{}")
    source = Source(walk(tmp_path / "job", Report()), tmp_path, Report())
    file = source.files["trial/agent/trajectory.json"]

    assert file.claim("../result.json").claimed
    assert [file.claim("../../../secret.json"), file.claim(str(tmp_path / "secret.json"))] == [None, None]


def test_tau_bench_keeps_failed_trials_and_tells_two_logs_apart(tmp_path):
    trial = {"task_id": 0, "trial": 0, "reward": 1.0, "info": {"reward_info": None}, "traj": row()["messages"]}
    write(tmp_path / "airline.json", json.dumps([trial, {**trial, "trial": 1, "traj": [], "info": {"error": "Down"}}]))
    write(tmp_path / "retail.json", json.dumps(trial, indent=2))

    assert [(record.id, record.group, record.transcript.error) for record in read(tmp_path)[0]] == [
        ("airline.json/0/0", "airline.json/0", ""),
        ("airline.json/0/1", "airline.json/0", "Down"),
        ("retail.json/0/0", "retail.json/0", ""),
    ]
