"""Each framework's reader takes its own files only, and no damage to a field gets past it as an exception."""

import copy
import json
import random

import pytest

from tests.rollouts import test_atropos, test_harbor, test_nemo_gym, test_swe, test_verifiers, test_verl
from tests.rollouts.files import lines, read, row, write

STEP = test_harbor.step("agent", "Hi", {"content": "x", "subagent_trajectory_ref": [{"trajectory_path": "a.json"}]})
SAMPLES = {
    "verl": test_verl.generation(uid="a_0_0", acc=1),
    "verifiers": test_verifiers.result(metrics={"right": 1}, info={"answer": 4}),
    "verifiers-traces": test_verifiers.episode(test_verifiers.trace()),
    "nemo-gym": test_nemo_gym.rollout(reward_components={"hit": 1}),
    "harbor-atif": test_harbor.trajectory(STEP, continued_trajectory_ref="b.json"),
    "harbor-job": test_harbor.result(reward={"reward": 1}, step_results=[{"step_name": "a"}]),
    "mini-swe-agent": json.loads(test_swe.mini("x-1")),
    "swe-agent": {"trajectory": [{"action": "ls"}], "history": row()["messages"], "info": test_swe.INFO},
    "atropos": test_atropos.group(advantages=[[1], [2]]),
    "trl": {"columns": ["step", "prompt", "completion", "right", "advantage"], "data": [["1", "Q", "A", 1.0, 0.5]] * 2},
}


@pytest.mark.parametrize(
    "other",
    [
        {"prompt": "Q", "completion": "A", "reward": 1},
        {"id": 1, "task": "sums", "prompt": "Q", "completion": "A", "reward": 1},
        {"example_id": 1, "task": "sums", "prompt": "Q", "completion": "A", "reward": 1, "iteration": 3},
        {"input": "Q", "output": "A", "score": 1},
        {"id": "a", "group": "g", "input": "Q", "output": "A", "score": 1, "step": 3},
        {"responses_create_params": {"input": "Q"}, "expected_answer": "A"},
        {"columns": ["prompt", "completion", "score"], "data": [["Q", "A", 1]]},
        row(scores=[1, 0], info={"exit_status": "done"}, tokens=4),
    ],
)
def test_other_tables_are_left_alone(tmp_path, other):
    assert not set(read(write(tmp_path / "data.jsonl", lines(other)))[1].formats) & SAMPLES.keys()


def test_one_folder_can_hold_them_all(tmp_path):
    for name, sample in SAMPLES.items():
        write(tmp_path / name / "data.json", json.dumps(sample))
    _, report = read(tmp_path)
    assert (report.formats, report.rollouts, report.problems) == (sorted(SAMPLES, key=lambda name: f"{name}/"), 12, [])


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_field_of_the_wrong_shape_costs_at_most_its_row(tmp_path, name):
    chance = random.Random(1)
    for position in range(len(list(slots(SAMPLES[name])))):
        for wrong in chance.sample([None, "x", -1, 10**400, True, [], [None], [[1]], {}, {"a": []}], 3):
            sample = copy.deepcopy(SAMPLES[name])
            holder, key = list(slots(sample))[position]
            holder[key] = wrong
            _, report = read(write(tmp_path / "step_1/train/effective/data.jsonl", lines(sample)))
            assert report.rollouts or report.problems or report.warnings
