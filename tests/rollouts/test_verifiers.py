import json

import pytest

from rollouts.transcript import Reasoning, ToolCall
from tests.rollouts.files import lines, places, read, turns, write

ASKED = [{"role": "user", "content": "2 + 2?"}]
CALL = json.dumps({"id": "c1", "function": {"name": "add", "arguments": '{"a": 2}'}, "type": "function"})


def result(**fields):
    completion = [{"role": "assistant", "content": "", "tool_calls": [CALL]}, {"role": "tool", "content": "4"}]
    return {"example_id": 0, "prompt": ASKED, "completion": completion, "task": "default", "reward": 1.0} | fields


def node(role, content, parent, **fields):
    return {"message": {"role": role, "content": content} | fields, "sampled": role == "assistant"} | (
        {} if parent is None else {"parent": parent}
    )


def trace(id="t1", **fields):
    return {
        "id": id,
        "task": {"type": "Task", "data": {"idx": 0, "prompt": "2 + 2?", "answer": "4"}},
        "agent": {"name": "agent", "trainable": True},
        "nodes": [node("user", "2 + 2?", None), node("assistant", "4", 0)],
        "calls": [{"node": 1, "usage": {"prompt_tokens": 9, "completion_tokens": 3}}],
        "rewards": {"right": {"score": 1.0, "weight": 2.0}, "style": {"score": 0.5, "weight": 0.1}, "late": None},
        "metrics": {"num_turns": 1.0, "polite": 1.0},
        "ok": True,
    } | fields


def episode(*traces, **fields):
    run = {"type": "train", "id": "r", "work": {"type": "train", "step": 3}}
    return {
        "id": "e1",
        "env": {"id": "sums"},
        "task": trace()["task"],
        "group": {"id": "g1"},
        "run": run,
        "ok": True,
        "errors": [],
        "traces": list(traces),
        **fields,
    }


def test_results_keep_scores_apart_from_counters(tmp_path):
    loose = {"answer": "4", "right": 1.0, "count_turns_reward_func": 0.2, "add_calls": 1.0, "generation_ms": 80.0}
    write(tmp_path / "metadata.json", json.dumps({"env_id": "sums", "model": "m", "avg_reward": 9}))
    write(tmp_path / "results.jsonl", lines(result(**loose), result(example_id=1), result()))
    (first, second, third), report = read(tmp_path)

    assert (report.format, report.mean_reward, report.passed_over) == ("verifiers", 1, [])
    assert first.group == third.group != second.group
    assert first.scores == {"right": 1, "count_turns_reward_func": 0.2}
    assert (first.environment, first.split, first.transcript.reference) == ("sums", "evaluation", "4")
    _, asking, answer = first.transcript.messages
    assert (asking.tool_calls, answer.tool_call_id) == ([ToolCall("c1", "add", {"a": 2})], "c1")


def test_later_results_have_metrics_tokens_and_errors(tmp_path):
    later = {"timing": {}, "metrics": {"right": 0.0, "num_turns": 1}, "token_usage": {"output_tokens": 12.0}}
    error = {"error": "ModelError", "error_chain_repr": "ModelError('busy')"}
    rows = [
        result(reward=0.0, is_truncated=True, **later),
        result(prompt=None, completion=None, reward=0.0, metrics={}, error=error),
    ]
    (cut, failed), _ = read(write(tmp_path / "results.jsonl", lines(*rows)))

    assert (cut.reward, cut.scores, cut.tokens) == (0, {"right": 0}, 12)
    assert cut.transcript.error == "The output was cut at the token limit."
    assert (failed.reward, failed.transcript.error) == (None, "ModelError('busy')")


def test_prime_rl_saves_results_by_step(tmp_path):
    rows = [result(env_name="sums", advantage=0.5), result(env_name="poems")]
    write(tmp_path / "step_4/train_rollouts.jsonl", lines(*rows))
    write(tmp_path / "step_4/eval_rollouts.jsonl", lines(result()))
    assert [(each.split, each.id, each.group, each.environment, each.advantage) for each in read(tmp_path)[0]] == [
        ("evaluation", "4/0", "4/0", "", None),
        ("training", "4/0", "4/sums/0", "sums", 0.5),
        ("training", "4/1", "4/poems/0", "poems", None),
    ]


def test_an_episode_gives_a_rollout_for_each_trace_of_the_policy_and_hides_its_judge(tmp_path):
    judge = trace("j", agent={"name": "judge", "trainable": False}, nodes=[node("assistant", "It cheated.", None)])
    broken = episode(id="e2", ok=False, errors=[{"type": "SandboxError", "message": "No room"}])
    rows = [episode(trace(), judge, trace("t2", rewards={"right": None})), broken]
    (first, second, empty), report = read(write(tmp_path / "traces.jsonl", lines(*rows)))

    assert (report.format, report.problems) == ("verifiers-traces", [])
    assert (first.id, first.split, first.step, first.group, first.environment) == ("t1", "training", 3, "g1", "sums")
    assert (first.reward, first.tokens, second.reward, empty.reward) == (pytest.approx(2.05), 3, None, None)
    assert first.scores == {"right": 1, "style": 0.5, "late": None, "polite": 1}
    assert turns(first) == [("user", "2 + 2?"), ("assistant", "4")]
    assert (first.transcript.explanation, first.transcript.reference) == ("It cheated.", "4")
    assert (empty.id, turns(empty), empty.transcript.error) == ("e2", [("user", "2 + 2?")], "SandboxError: No room")


def test_all_and_effective_count_once_and_the_advantage_is_kept(tmp_path):
    trained = trace()
    trained["nodes"][1]["advantages"] = [0.25, 0.25]
    write(tmp_path / "step_3/train/all/traces.jsonl", lines(episode(trace()), episode(trace("t2"))))
    write(tmp_path / "step_4/train/effective/traces.jsonl", lines(episode(trained), episode(trace("t3"))))
    records, _ = read(tmp_path)

    assert [(each.id, each.step, each.advantage) for each in records] == [
        ("t1", 3, 0.25),
        ("t2", 3, None),
        ("t3", 3, None),
    ]
    assert read(tmp_path / "step_4")[0][0].transcript == records[0].transcript


def test_the_first_versions_wrote_bare_traces(tmp_path):
    bare = trace(rewards={"right": 1.0, "style": 0.5}, kind="train", env_name="sums", group_id="g9")
    (record,), _ = read(write(tmp_path / "step_6/train/all/traces.jsonl", lines(bare)))
    assert (record.step, record.split, record.group, record.reward) == (6, "training", "g9", 1.5)


def test_every_branch_of_the_tree_is_shown_once(tmp_path):
    nodes = [
        node("user", "Task", None),
        node(
            "assistant", "Asking", 0, reasoning_content="Hm", tool_calls=[{"id": "c", "name": "ask", "arguments": "{}"}]
        ),
        node("user", "Subtask", None),
        node("assistant", "Subanswer", 2),
        node("tool", "Reply", 1, tool_call_id="c"),
        node("assistant", "Summary", 4),
        node("user", "Go on", None),
        node("assistant", "Half", 6, reasoning_content="So"),
        node("assistant", "Half", 6) | {"sampled": False},
        node("user", "More", 8),
        node("assistant", "Done", 9),
    ]
    rows = [episode(trace(nodes=nodes)), episode(trace("t2", nodes=[node("user", "Loop", 0)]))]
    (record,), report = read(write(tmp_path / "traces.jsonl", lines(*rows)))

    assert [text for _, text in turns(record)] == [
        *("Task", "Asking", "Reply", "Summary", "The AI's context starts afresh here.", "Go on", "Half", "More", "Done")
    ]
    asking = record.transcript.messages[1]
    assert [message.content[0].text for message in asking.subagents[0].messages] == ["Subtask", "Subanswer"]
    assert (asking.content[0], report.tool_calls, places(report)) == (Reasoning("Hm"), 1, [("traces.jsonl", 2)])


@pytest.mark.parametrize(
    ("prompts", "groups"), [("ABAB", [0, 1, 0, 1]), ("ABCD", [0, 0, 2, 2]), ("AAAA", [0, 0, 2, 2])]
)
def test_ids_give_the_groups_unless_they_cut_across_the_tasks(tmp_path, prompts, groups):
    rows = [
        {"id": index // 2, "prompt": prompt, "completion": "Yes", "task": "default", "reward": 1}
        for index, prompt in enumerate(prompts)
    ]
    found = [record.group for record in read(write(tmp_path / "results.jsonl", lines(*rows)))[0]]
    assert [found.index(group) for group in found] == groups
