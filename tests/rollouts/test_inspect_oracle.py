"""Our reader against inspect-ai's own, on logs that inspect-ai writes here."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from rollouts.formats import zips
from rollouts.formats.inspect_agents import LEFT_OUT
from rollouts.transcript import Image, Reasoning, Text
from tests.rollouts.files import read, write_zip


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    homes = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"], str(folder / "home"))
    script = Path(__file__).with_name("inspect_logs.py")
    subprocess.run([sys.executable, "-P", script, folder], env=os.environ | homes, cwd=folder, check=True, timeout=300)

    with zipfile.ZipFile(next((folder / "eval").glob("*.eval"))) as archive:
        assert {member.compress_type for member in archive.infolist()} == {zips.ZSTD}
        members = {member.filename: b"".join(zips.chunks(archive, member)) for member in archive.infolist()}
    write_zip(folder / "deflate", members)
    write_zip(folder / "unfinished", {k: v for k, v in members.items() if k.startswith(("_journal/", "samples/"))})
    return folder


def as_inspect_sees(record):
    transcript = record.transcript
    return {
        **{key: transcript.metadata[key] for key in ("sample", "epoch")},
        **{key: getattr(transcript, key) for key in ("explanation", "reference", "error")},
        "reward": record.reward,
        "messages": [
            {
                "role": message.role,
                "text": "\n".join(part.text for part in message.content if isinstance(part, Text)),
                "reasoning": [part.text for part in message.content if isinstance(part, Reasoning)],
                "images": [f"data:{p.media_type};base64,{p.data}" for p in message.content if isinstance(p, Image)],
                "calls": [[call.id, call.name, call.arguments] for call in message.tool_calls],
                "answers": message.tool_call_id,
                "error": message.error,
            }
            for message in transcript.messages
        ],
    }


def by_sample(samples):
    return {(sample["sample"], sample["epoch"]): sample for sample in samples}


def first_epoch(logs):
    records = read(logs / "eval")[0]
    return {each.transcript.metadata["sample"]: each for each in records if each.transcript.metadata["epoch"] == 1}


def outline(said):
    """Each message's role, with the name and outline of any subagent that hangs on it."""
    return [
        (message.role, *((agent.name, outline(agent.messages)) for agent in message.subagents))
        if message.subagents
        else message.role
        for message in said
    ]


@pytest.mark.parametrize("layout", ["eval", "deflate", "unfinished", "json", "chunked"])
def test_every_layout_agrees_with_inspect_s_own_reader(logs, layout):
    records, report = read(logs / layout)
    expected = json.loads((logs / "expected.json").read_text())

    assert (len(records), report.scored, report.problems) == (16, 14, [])
    assert by_sample(map(as_inspect_sees, records)) == by_sample(expected)
    assert {each.id: (each.tokens, each.transcript) for each in records} == {
        each.id: (each.tokens, each.transcript) for each in read(logs / "eval")[0]
    }
    assert any("unfinished" in warning for warning in report.warnings) == (layout == "unfinished")


def test_subagents_and_dropped_turns_hang_where_they_took_place(logs):
    found = {name: outline(record.transcript.messages) for name, record in first_epoch(logs).items()}
    work = ["assistant", "tool", "assistant"]

    assert found["as_tool"] == ["user", "assistant", ("tool", ("helper", ["user", *work])), "assistant"]
    assert found["handoff"][:3] == ["user", "assistant", ("tool", ("helper", work))]
    assert found["midway"] == [("user", (LEFT_OUT, ["assistant", "tool"])), "assistant"]
    assert found["react"] == ["system", "user", *work]
    assert found["fail"] == ["user", *work]


def test_the_grader_is_in_neither_the_messages_nor_the_token_count(logs):
    records = first_epoch(logs)
    assert {name: record.tokens for name, record in records.items()} == {
        **dict.fromkeys([7, "picture", "fail", "midway", "react"], 14),
        "as_tool": 28,
        "handoff": 28,
        "crash": None,
    }
    assert "SECRET" in records["midway"].transcript.explanation
    assert not any("SECRET" in repr(record.transcript.messages) for record in records.values())
