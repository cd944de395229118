"""Native write then read loses nothing."""

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rollouts.formats import Record, native
from rollouts.formats.signs import examine
from rollouts.transcript import Image, Message, Reasoning, Subagent, Text, ToolCall, Transcript
from tests.rollouts.files import read, write
from tests.rollouts.packing import COMPRESSORS

AWKWARD = ["\0", "\u2028", "\x85", "\r\n", "\ufeff", "\\ud83d", "😀", '"', "NaN", "{}", "[1]", "Reward", "role", " "]
words = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=3).map("".join)
# Ids, groups and the names of scores go into text columns, so readers spell out a NUL in them.
names = words.map(lambda text: text.replace("\0", "").strip())
numbers = st.none() | st.floats(-1e100, 1e100)
counts = st.none() | st.integers(0, 2**63 - 1)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words
objects = st.dictionaries(words, scalars | st.lists(scalars | st.dictionaries(words, scalars, max_size=2), max_size=2))
contents = st.lists(
    st.builds(Text, words) | st.builds(Reasoning, words) | st.builds(Image, words, words, words), max_size=3
)
calls = st.builds(
    ToolCall, words.filter(bool), words, objects | st.sampled_from([None, 7, "", "ls -l", '{"cut": ', []])
)


def conversations(depth):
    agents = st.lists(st.builds(Subagent, words, conversations(depth - 1)), max_size=2) if depth else st.just([])
    shared = {"content": contents, "name": words, "error": words, "subagents": agents}
    roles = st.sampled_from(["system", "user", "assistant", "exit"])
    said = st.builds(Message, roles, tool_calls=st.lists(calls, max_size=2), **shared)
    said |= st.builds(Message, st.just("assistant"), given=st.just(True), **shared)
    results = st.builds(Message, st.just("tool"), tool_call_id=words.filter(bool), **shared)
    return st.lists(said | results, min_size=1, max_size=2 + depth)


records = st.builds(
    Record,
    id=names.filter(bool),
    transcript=st.builds(Transcript, conversations(2), words, words, words, objects),
    split=st.sampled_from(["training", "evaluation"]),
    step=counts,
    group=names,
    reward=numbers,
    scores=st.dictionaries(names, numbers, max_size=3),
    advantage=numbers,
    tokens=counts,
    tokens_estimated=st.booleans(),
    environment=names,
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(records, min_size=1, max_size=2), st.sampled_from([bytes, *COMPRESSORS.values()]))
def test_any_record_survives_writing_and_reading(tmp_path_factory, written, compress):
    content = b"".join(native.write(record) + b"\n" for record in written)
    found, report = read(write(tmp_path_factory.getbasetemp() / "a.jsonl", compress(content)))

    assert report.problems == []
    assert found == [
        msgspec.structs.replace(record, file="a.jsonl", line=row + 1, row=row, signs=examine(record.transcript))
        for row, record in enumerate(written)
    ]
