"""Truncated, bit-flipped and shuffled files never crash a reader, and are never misread in silence.

Plain text has no checksum, so a flipped digit is simply another file. Containers do, and must notice.
"""

import copy
import io
import json

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rollouts.transcript import pack
from tests.rollouts.files import inspect_log, inspect_sample, lines, read, row, write
from tests.rollouts.packing import ARCHIVERS, COMPRESSORS, zipped

seeded = settings(
    max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
CALL = {"id": "c", "type": "function", "function": {"name": "add", "arguments": '{"a": 2}'}}
CHAT = [
    {"role": "user", "content": "2 + 2? Café"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "4"},
    {"role": "assistant", "content": "Four."},
]
EVENTS = [
    {"event": "span_begin", "id": "s", "type": "agent", "name": "helper"},
    {"event": "model", "span_id": "s", "input": CHAT[:1], "output": {"choices": [{"message": CHAT[1]}]}},
    {"event": "tool", "span_id": "s", "id": "c", "function": "add", "result": "4"},
]
SWE_INFO = {"exit_status": "submitted", "model_stats": {}}
RESPONSE = {"output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "4"}]}]}
NODES = [{"parent": None, "message": CHAT[0]}, {"parent": 0, "message": CHAT[3], "sampled": True}]


def three(make):
    return [make(n, 0.25 + n) for n in range(3)]


SAMPLES = three(lambda n, reward: inspect_sample(n, reward, events=EVENTS))
ROWS = {
    "native": three(lambda n, reward: {"id": n, "reward": reward, "messages": CHAT}),
    "tau-bench": three(lambda n, reward: {"task_id": n, "trial": 0, "reward": reward, "info": {}, "traj": CHAT}),
    "verl": three(lambda n, reward: {"input": f"user\n{n}?\nassistant\n", "output": "4", "score": reward, "step": 1}),
    "verifiers": three(
        lambda n, reward: {"example_id": n, "task": "t", "prompt": CHAT[:1], "completion": CHAT[1:], "reward": reward}
    ),
    "verifiers-traces": three(
        lambda n, reward: {"id": n, "task": {}, "nodes": NODES, "rewards": {"a": {"score": reward, "weight": 1}}}
    ),
    "nemo-gym": three(
        lambda n, reward: {"responses_create_params": {"input": f"{n}?"}, "response": RESPONSE, "reward": reward}
    ),
    "atropos": three(lambda n, reward: {"messages": [CHAT], "scores": [reward], "tokens": [[n]], "masks": [[n]]}),
}
DOCUMENTS = {
    "inspect-json": inspect_log(*SAMPLES),
    "harbor-atif": {
        "schema_version": "ATIF-v1.6",
        "session_id": "s",
        "agent": {"name": "a"},
        "steps": [{"source": "user", "message": "2 + 2?"}, {"source": "agent", "message": "4"}],
    },
    "swe-agent": {"trajectory": [{"action": "ls", "observation": "a"}], "history": CHAT, "info": SWE_INFO},
    "mini-swe-agent": {"trajectory_format": "mini-swe-agent-1.1", "messages": CHAT, "info": SWE_INFO},
}


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer := io.BytesIO())
    return buffer.getvalue()


TEXT = {name: lines(*rows).encode() for name, rows in ROWS.items()}
TEXT |= {name: json.dumps(document, indent=1).encode() for name, document in DOCUMENTS.items()}
TEXT |= {
    "native as an array": json.dumps(ROWS["native"]).encode(),
    "native as UTF-16": lines(*ROWS["native"]).encode("utf-16"),
}
STEP = three(lambda n, reward: {"step": 1, "prompt": "?", "completion": f"{n}", "r": reward, "advantage": n - 1.0})
UNCHECKED = TEXT | {"trl": parquet(STEP), "native in tar": ARCHIVERS["tar"]({"a": TEXT["native"]})}
FOLDER = {"a.jsonl": TEXT["native"], "b.jsonl": lines(row(id="b")).encode()}
CHECKED = {f"native in {end}": compress(TEXT["native"]) for end, compress in COMPRESSORS.items()}
CHECKED |= {f"native in {end}": ARCHIVERS[end](FOLDER) for end in ("zip", "tar.gz", "tar.zst")}
CHECKED["inspect-eval"] = zipped(
    {"header.json": json.dumps(inspect_log()).encode()}
    | {f"samples/{sample['id']}_epoch_1.json": json.dumps(sample).encode() for sample in SAMPLES}
)
FILES = UNCHECKED | CHECKED


@pytest.fixture
def outcome(tmp_path):
    def run(content):
        records, report = read(write(tmp_path / "a", content))
        return [(record.id, record.reward, record.scores, pack(record.transcript)) for record in records], report

    return run


@st.composite
def flipped(draw, content):
    chance, damaged = draw(st.randoms(use_true_random=True)), bytearray(content)
    for _ in range(chance.randint(1, 3)):
        damaged[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    return bytes(damaged)


@st.composite
def shuffled(draw, content):
    size = draw(st.integers(len(content) // 8, len(content) // 2))
    return b"".join(draw(st.permutations([content[at : at + size] for at in range(0, len(content), size)])))


@pytest.mark.parametrize("name", FILES)
def test_the_undamaged_file_is_read(outcome, name):
    found, report = outcome(FILES[name])
    assert (report.format, report.problems, bool(found)) == (name.split()[0], [], True)


@pytest.mark.parametrize("name", FILES)
@seeded
@given(chance=st.randoms(use_true_random=True))
def test_a_truncated_file_gives_its_first_rollouts_and_a_problem(outcome, name, chance):
    whole, kept = outcome(FILES[name])[0], FILES[name][: chance.randrange(len(FILES[name]))]
    found, report = outcome(kept)

    assert found == whole[: len(found)]
    between_lines = name in TEXT and FILES[name][len(kept) - 2 : len(kept) + 1].count(b"\n") and name not in DOCUMENTS
    assert report.problems or found == whole or between_lines


@pytest.mark.parametrize("name", CHECKED)
@seeded
@given(data=st.data())
def test_damage_to_a_container_is_harmless_or_reported(outcome, name, data):
    found, report = outcome(data.draw(flipped(FILES[name]) | shuffled(FILES[name])))
    assert report.problems or found == outcome(FILES[name])[0]


@pytest.mark.parametrize("name", UNCHECKED)
@seeded
@given(data=st.data())
def test_a_damaged_file_gives_rollouts_or_says_why_not(outcome, name, data):
    found, report = outcome(data.draw(flipped(FILES[name]) | shuffled(FILES[name])))
    assert found or report.problems or report.warnings


@pytest.mark.parametrize("name", ROWS)
@seeded
@given(data=st.data())
def test_a_damaged_line_costs_no_other_line_its_rollout_or_its_id(outcome, name, data):
    first, second, third = TEXT[name].splitlines(keepends=True)
    damaged = data.draw(shuffled(second[:-1]))
    found, _ = outcome(first + damaged + b"\n" + third)
    whole, _ = outcome(TEXT[name])
    assert (found[0], found[-1]) == (whole[0], whole[2])


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("name", [*ROWS, *DOCUMENTS])
@seeded
@given(chance=st.randoms(use_true_random=True))
def test_a_value_of_the_wrong_type_crashes_nothing(outcome, name, chance):
    rows = copy.deepcopy(ROWS.get(name) or [DOCUMENTS[name]])
    holder, key = chance.choice(list(slots(rows[0])))
    holder[key] = chance.choice([None, True, -1, 10**400, float("nan"), "", "x", [], [[]], [None], {}, {"a": {}}])
    found, report = outcome(lines(*rows).encode())
    assert found or report.problems or report.warnings
