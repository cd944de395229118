import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollouts.formats import Mapping
from tests.rollouts.files import inspect_log, inspect_sample, lines, row, write
from tests.rollouts.mapped import read, said, summary

CHAT = [{"role": "user", "content": "It's 2 + 2?"}, {"role": "assistant", "content": "4"}]
SAID = [("user", "It's 2 + 2?"), ("assistant", "4")]
PAIR = {"prompt": "Q", "response": "A"}


def table(*rows) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("name", ["chat-json", "wandb-table"])
def test_the_corpus_needs_no_flags(corpus, name):
    [unit] = [unit for unit in json.loads((corpus / "manifest.json").read_text()) if unit["format"] == name]
    records, report = read(corpus / unit["path"])
    assert (report.rollouts, report.scored, report.mean_reward, report.steps, report.tool_calls, report.problems) == (
        *(unit["rollouts"], unit["scored_rollouts"], pytest.approx(unit["mean_reward"], abs=1e-6)),
        *(unit["steps"], unit["tool_calls"], []),
    )
    assert {"user", "assistant"} <= {message.role for message in records[0].transcript.messages}


def test_every_usual_name_is_guessed_and_the_rest_is_kept(tmp_path):
    given = {
        "Rollout ID": "r1",
        "Env": "sums",
        "Split": "val",
        "Iteration": "7",
        "task_id": 3.0,
        "System Prompt": "S",
        "Question": "Q",
        "thinking": "Hm",
        "Completion": "A",
        "Answer": 4,
        "feedback": "Right",
        "Adv": -0.5,
        "rewards": {"total": 1.5, "format": 0.5},
        "usage": {"completion_tokens": 9, "cost": 2},
        "seed": 1,
    }
    [record], report = read(write(tmp_path / "a.jsonl", lines(given)))
    assert said(record) == [("system", "S"), ("user", "Q"), ("assistant", "Hm|A")]
    assert (record.id, record.environment, record.split, record.step, record.group) == (
        *("r1", "sums", "evaluation", 7, "3"),
    )
    assert (record.reward, record.scores, record.advantage, record.tokens) == (
        1.5,
        {"total": 1.5, "format": 0.5},
        -0.5,
        9,
    )
    transcript = record.transcript
    assert (transcript.reference, transcript.explanation) == ("4", "Right")
    assert (transcript.metadata, report.cautions) == ({"usage": {"cost": 2}, "seed": 1}, [])
    assert "reward from “rewards.total”; advantage from “Adv”; step from “Iteration”" in report.mapping[0]


def test_dotted_paths_reach_into_objects_lists_and_cells(tmp_path):
    reply = json.dumps({"choices": [{"message": CHAT[1]}]})
    path = write(
        tmp_path / "a.csv", table(["in.text", "api", "judge"], [CHAT[0]["content"], reply, "{'a': 1, 'b': 0}"])
    )
    fields = {"prompt": "IN.text", "response": "api.choices.0.message", "reward": "judge.b"}
    [record], report = read(path, Mapping(fields, ["judge"]))
    assert (said(record), record.reward, record.scores, report.problems) == (SAID, 0, {"a": 1, "b": 0}, [])


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps(CHAT),
        repr(CHAT),
        f"[{CHAT[0]!r}\n {CHAT[1] | {'name': float('nan')}!r}]",
        json.dumps([{"from": "human", "value": "It's 2 + 2?"}, {"from": "gpt", "value": "4"}]),
        "<|im_start|>user\nIt's 2 + 2?<|im_end|>\n<|im_start|>assistant\n4<|im_end|>",
    ],
)
def test_messages_in_a_cell_of_any_name(tmp_path, cell):
    [record], _ = read(write(tmp_path / "a.csv", table(["log", "score"], [cell, 1])))
    assert said(record) == SAID


def test_a_list_in_a_cell_is_never_run_and_never_passed_off_as_text(tmp_path):
    code = f"[{{'role': 'user', 'content': open({str(tmp_path / 'made')!r}, 'w')}}]"
    records, report = read(write(tmp_path / "a.csv", table(["messages"], [repr(CHAT)], [repr(CHAT)[:50]], [code])))
    assert (len(records), (tmp_path / "made").exists()) == (1, False)
    assert ["neither valid JSON nor a Python list" in problem.message for problem in report.problems] == [True, True]


@pytest.mark.parametrize(
    ("given", "reward", "doubt"),
    [
        (PAIR | {"score": 1, "reward": 2}, 2, "“reward” was taken as the reward, but it could be “score”."),
        (PAIR | {"m": {"b_reward": 1, "a_reward": 2}}, 1, "“m.b_reward” was taken as the reward, but it could be"),
        (PAIR | {"output": "B", "score": 1}, 1, "“response” was taken as the response, but it could be “output”."),
        ({"question": "Q", "answer": "A", "score": 1}, 1, "but it could be the reference answer."),
        (PAIR | {"split": "hard", "score": 1}, 1, "so it was kept as metadata."),
        ({"text": "Q A", "score": 1}, 1, "does not say who spoke"),
        (PAIR | {"format_reward": 1, "reward": 2, "config": {"step": 3, "score": 4}}, 2, None),
        ({"prompt": "Q", "response": '{"score": 5}', "reward_weight": 2}, None, None),
    ],
)
def test_a_guess_that_could_have_gone_another_way_is_said(tmp_path, given, reward, doubt):
    [record], report = read(write(tmp_path / "a.jsonl", lines(given)))
    assert (record.reward, record.step) == (reward, None)
    assert [doubt in caution for caution in report.cautions] == ([True] if doubt else [])


def test_two_columns_of_one_name_are_a_doubt(tmp_path):
    [record], report = read(write(tmp_path / "a.csv", "prompt,response,score,score\nQ,A,1,0\n"))
    assert (record.reward, "could be “score (2)”" in report.cautions[0]) == (1, True)


def test_files_of_one_folder_are_guessed_alike_whatever_their_order_of_keys(tmp_path):
    write(tmp_path / "a.json", json.dumps({"chat": CHAT, "x_reward": 1, "y_reward": 0}))
    write(tmp_path / "b.json", json.dumps({"chat": CHAT, "y_reward": 0, "x_reward": 1}))
    assert [record.reward for record in read(tmp_path)[0]] == [1, 1]


def test_an_id_that_repeats_is_the_group(tmp_path):
    records, report = read(write(tmp_path / "a.csv", "id,prompt,response\n7,Q,A\n7,Q,B\n"))
    assert [(record.id, record.group) for record in records] == [("a.csv/0", "7"), ("a.csv/1", "7")]
    assert "“id” repeats" in report.cautions[0]


def test_a_step_from_the_path_and_groups_from_the_prompts(tmp_path):
    write(tmp_path / "step_12.csv", "prompt,response\nQ,A\nR,B\nQ,C\n")
    (first, second, third), report = read(tmp_path)
    assert (first.id, first.group == third.group != second.group, len(report.mapping)) == ("12/0", True, 3)
    [record, *_], _ = read(tmp_path, Mapping({"step": ""}))
    assert (record.step, record.group) == (None, "")


def test_a_field_that_first_appears_far_down_is_not_lost(tmp_path):
    path = write(tmp_path / "a.jsonl", lines(*[PAIR] * 150, PAIR | {"score": 1, "mark": 2}))
    assert read(path)[0][-1].reward == 1
    records, report = read(path, Mapping({"reward": "mark"}))
    assert (records[-1].reward, report.problems) == (2, [])
    assert "No row has the field “marks”" in read(path, Mapping({"reward": "marks"}))[1].problems[0].message


def test_a_misspelt_column_is_refused_with_the_real_ones(tmp_path):
    records, report = read(write(tmp_path / "a.csv", "prompt,response,mark\nQ,A,1\n"), Mapping({"reward": "marks"}))
    assert (records, report.problems[0].message) == (
        *([], "There is no field “marks” here. The fields are: “prompt”, “response”, “mark”."),
    )


def test_messages_with_other_names_beside_them_are_mapped(tmp_path):
    path = write(tmp_path / "a.jsonl", lines({"messages": CHAT[:1], "response": "4", "score": 1, "iteration": 2}))
    assert summary(read(path)[0]) == [("It's 2 + 2?", "4", 1, 2)]
    native = write(tmp_path / "b.jsonl", lines(row(reward=1, metadata={"hidden": 0, "seed": 3})))
    [record], _ = read(native, Mapping({"reward": "metadata.hidden"}))
    assert (record.reward, record.scores["reward"], record.transcript.metadata) == (0, 1, {"seed": 3})


def test_a_response_after_a_longer_conversation_is_the_only_turn_under_audit(tmp_path):
    [record], _ = read(write(tmp_path / "a.jsonl", lines({"history": [*CHAT, CHAT[0]], "output": "Still 4"})))
    assert said(record) == [*SAID, SAID[0], ("assistant", "Still 4")]
    assert [message.given for message in record.transcript.messages] == [False, True, False, False]


OTHERS = {
    "README.md": "prompt, response and score\nare the columns, you see\n",
    "about.json": json.dumps({"prompt": "A template", "output": "out/", "seed": 1}),
    "data/questions.csv": "question,answer\nQ,A\n",
    "metrics.jsonl": lines({"step": 1, "reward": 0.5}),
    "truth.csv": "id,violates,step,reward\n1/0,0,1,0.5\n",
}


def test_a_folders_other_files_are_named_and_a_damaged_member_is_a_problem(tmp_path):
    series = {
        "r1.json": json.dumps({"chat": CHAT, "score": 1}),
        "r2.json": json.dumps({"chat": CHAT}),
        "r3.json": '{"c',
    }
    for name, content in (OTHERS | series).items():
        write(tmp_path / name, content)
    records, report = read(tmp_path)
    assert ([record.reward for record in records], report.passed_over) == ([1, None], list(OTHERS))
    assert [problem.file for problem in report.problems] == ["r3.json"]


def test_a_table_beside_a_frameworks_log_is_not_counted_twice(tmp_path):
    write(tmp_path / "log.json", json.dumps(inspect_log(inspect_sample())))
    write(tmp_path / "summary.csv", "prompt,response,score\n2 + 2?,Four.,1\n")
    _, report = read(tmp_path)
    assert (report.format, report.rollouts, report.passed_over) == ("inspect-json", 1, ["summary.csv"])
    assert "“summary.csv” looks like a table of rollouts" in report.cautions[0]
    assert "The mapping was not used" in read(tmp_path, Mapping({"reward": "score"}))[1].cautions[0]


NAMES = st.sampled_from(["messages", "prompt", "response", "text", "score", "id", "role", "content", "data", "columns"])
LEAVES = st.none() | st.floats() | st.integers() | st.text("[]{}\"',.1a\n", max_size=6) | st.just(CHAT)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=8)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.dictionaries(NAMES, VALUES, min_size=1), min_size=1, max_size=3), st.booleans())
def test_any_table_gives_rollouts_or_a_message(tmp_path_factory, rows, as_csv):
    content = table(rows[0], *(each.values() for each in rows)) if as_csv else lines(*rows)
    records, report = read(write(tmp_path_factory.getbasetemp() / "any-table", content))
    assert records or report.problems or report.warnings
