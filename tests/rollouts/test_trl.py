import json

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

from rollouts.formats import trl
from rollouts.transcript import Message, Text
from tests.rollouts.files import places, read, turns, write


def write_run(folder, weights, scale="none", steps=6, size=4, one_prompt=False, gaps=False, extra=None):
    """Writes what TRL would, in its float32, and returns the true rewards."""
    random = np.random.default_rng(1)
    paid = []
    for step in range(1, steps + 1):
        count = 4 * size
        scores = np.column_stack([random.integers(0, 2, count), random.random(count)]).astype(np.float32)
        if gaps:
            scores[::3, 1] = np.nan
        rewards = np.nansum(scores * np.float32(weights), axis=1).reshape(-1, size)
        advantages = rewards - rewards.mean(axis=1, keepdims=True)
        if scale == "group":
            advantages /= rewards.std(axis=1, ddof=1, keepdims=True) + np.float32(1e-4)
        elif scale == "batch":
            advantages /= rewards.std(ddof=1) + np.float32(1e-4)
        elif scale == "noise":
            advantages = random.normal(size=count)
        columns = {
            "step": [step] * count,
            "prompt": ["Guess." if one_prompt else f"Question {row // size}" for row in range(count)],
            "completion": [f"Answer {row}" for row in range(count)],
            "right": scores[:, 0].tolist(),
            "style": scores[:, 1].tolist(),
            **(extra(rewards.ravel(), random) if extra else {}),
            "advantage": advantages.ravel().tolist(),
        }
        pyarrow.parquet.write_table(pyarrow.table(columns), folder / f"completions_{step:05}.parquet")
        paid += rewards.ravel().tolist()
    return paid


@pytest.mark.parametrize("scale", ["none", "group"])
@pytest.mark.parametrize(
    ("weights", "formula", "options"),
    [
        ((1, 1), "right + style", {}),
        ((1, 1), "right + style", {"size": 2}),
        ((1, 0.05), "right + 0.05 × style", {}),
        ((2, -0.5), "2 × right − 0.5 × style", {}),
        ((0.7, 0.3), "0.7 × right + 0.3 × style", {"steps": 1}),
        ((1, 0.25), "right + 0.25 × style", {"gaps": True}),
        (
            (1, 1),
            "right + style",
            {"extra": lambda paid, random: {"length": random.integers(9, 99, 16), "n": [1] * 16}},
        ),
        ((1, 0.25), "right + 0.25 × style", {"one_prompt": True}),
        ((1, 0.25), "right + 0.25 × style", {"extra": lambda paid, random: {"entropy": random.random(16) * 100}}),
        ((1, 0.25), "right + 0.25 × style", {"extra": lambda paid, random: {"total": paid.tolist()}}),
    ],
)
def test_weights_are_recovered(tmp_path, scale, weights, formula, options):
    paid = write_run(tmp_path, weights, scale, **options)
    records, report = read(tmp_path)

    how = "not scaled" if scale == "none" else "scaled by a standard deviation"
    assert report.reward_rules[0].startswith(
        f"{formula}. The weights were recovered from the advantages, which are {how}."
    )
    assert [record.reward for record in records] == pytest.approx(paid, abs=1e-6)
    assert report.warnings == []


def test_scaling_by_the_batch_gives_only_the_ratios(tmp_path):
    write_run(tmp_path, (2, 0.5), "batch")
    (rule,) = read(tmp_path)[1].reward_rules
    assert rule.startswith("right + 0.25 × style.")
    assert "only the ratios" in rule


def test_advantages_that_do_not_fit_are_said_not_to(tmp_path):
    paid = write_run(tmp_path, (1, 1), "noise")
    records, report = read(tmp_path)
    assert report.reward_rules == ["right + style, with TRL's default weight of 1."]
    assert report.warnings[0].startswith("No reward weights could be recovered")
    assert [record.reward for record in records] == pytest.approx(paid, abs=1e-6)


def test_a_column_that_never_differs_within_a_group_is_pointed_out(tmp_path):
    write_run(tmp_path, (1, 1), extra=lambda paid, random: {"format_reward": [1.0] * 16, "level": [3.0] * 16})
    _, report = read(tmp_path)
    assert report.reward_rules[0].startswith("right + style + format_reward.")
    assert [warning.split(". ")[-1] for warning in report.warnings] == [
        "It was given TRL's default of 1.",
        "It was left out of the reward.",
    ]


def test_a_file_still_being_written_costs_only_itself(tmp_path):
    write_run(tmp_path, (1, 0.5), steps=3)
    last = tmp_path / "completions_00003.parquet"
    write(last, last.read_bytes()[:200])
    records, report = read(tmp_path)

    assert (len(records), places(report)) == (32, [(last.name, None)])
    assert (records[17].id, list(records[17].scores)) == ("2/1", ["right", "style"])
    assert records[17].transcript.messages == [
        Message("user", [Text("Question 0")]),
        Message("assistant", [Text("Answer 1")]),
    ]


def table(step, answers, **columns):
    prompt = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    data = [[str(step), prompt, *cells] for cells in zip(answers, *columns.values(), strict=True)]
    return json.dumps({"columns": ["step", "prompt", "completion", *columns], "data": data})


def test_the_oldest_tables_have_a_total_and_text_prompts(tmp_path):
    write(tmp_path / "completions_0_aa.table.json", table(5, "AB", reward=[1.5, 0]))
    write(tmp_path / "completions_1_bb.table.json", table(5, "CD", reward=[0, 0]))
    records, report = read(tmp_path)

    assert (report.format, report.reward_rules) == ("trl", ["The “reward” column."])
    assert [(each.step, each.split, each.reward) for each in records] == [
        (5, "training", paid) for paid in (1.5, 0, 0, 0)
    ]
    assert turns(records[0]) == [("user", "Hi"), ("assistant", "A")]


def test_a_repeated_table_counts_once_and_a_steps_second_table_is_evaluation(tmp_path):
    scores = {"right": [1.0, 0.0, 1.0], "style": [0.0, 0.0, 1.0], "advantage": [0.0, -2.0, 2.0]}
    for number, answers in enumerate(["ABC", "DEF", "DEF"]):
        write(tmp_path / f"media/table/completions_{number}_aa.table.json", table(5, answers, **scores))
    records, report = read(tmp_path)

    assert [(each.split, each.id, each.reward) for each in records[2:4]] == [
        ("training", "5/2", 4),
        ("evaluation", "5/0", 2),
    ]
    assert (len(records), report.passed_over) == (6, ["media/table/completions_2_aa.table.json"])


def test_a_table_beside_its_parquet_file_is_a_copy(tmp_path):
    write_run(tmp_path, (1, 1), steps=1)
    rows = pyarrow.parquet.read_table(tmp_path / "completions_00001.parquet").to_pylist()[::4]
    unique = json.dumps({"columns": list(rows[0]), "data": [list(each.values()) for each in rows]})
    alone = write(tmp_path / "a/completions_0_aa.table.json", unique)

    assert read(tmp_path)[1].rollouts == 16
    assert trl.ONE_PER_PROMPT in read(alone)[1].warnings


def test_the_trainers_state_shows_which_files_an_evaluation_overwrote(tmp_path):
    (tmp_path / "completions").mkdir()
    write_run(tmp_path / "completions", (1, 1), steps=3)
    history = [{"step": 1, "loss": 1}, {"step": 2, "loss": 1}, {"step": 2, "eval_reward": 1}]
    write(tmp_path / "checkpoint-3/trainer_state.json", json.dumps({"log_history": history}))
    assert {each.step: each.split for each in read(tmp_path)[0]} == {1: "training", 2: "evaluation", 3: "training"}
