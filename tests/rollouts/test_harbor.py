import base64
import json

from rollouts.formats import atif, harbor_atif
from rollouts.transcript import Image, Reasoning, ToolCall
from tests.rollouts.files import lines, places, read, row, turns, write

PNG = b"\x89PNG\r\n\x1a\n pixels"


def step(source, message, *results, **fields):
    return {"source": source, "message": message, "observation": {"results": list(results)}} | fields


def trajectory(*steps, **fields):
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "helper"}, "steps": list(steps)} | fields


def result(name="fix__a1", reward=None, **fields):
    graded = reward and {"rewards": reward}
    return {"task_name": "fix", "trial_name": name, "agent_info": {}, "verifier_result": graded} | fields


def save(folder, files):
    for name, content in files.items():
        write(folder / name, json.dumps(content, indent=1) if isinstance(content, dict) else content)
    return folder


def test_a_job_gives_one_rollout_for_each_trial(tmp_path):
    calls = [{"tool_call_id": name, "function_name": "run", "arguments": {"c": name}} for name in "ab"]
    acting = step(
        *("agent", "Trying", {"source_call_id": "b", "content": "No", "extra": {"is_error": True}}),
        *({"source_call_id": "a", "content": "Yes"},),
        tool_calls=calls,
        reasoning_content="Hm",
        metrics={"completion_tokens": 8},
    )
    failure = {"exception_type": "BuildError", "exception_message": "No image"}
    files = {
        "result.json": {"n_total_trials": 3, "stats": {}},
        "fix__a1/result.json": result(reward={"style": 0.5, "reward": 1}, source="bench"),
        "fix__a1/agent/trajectory.json": trajectory(step("user", "Fix it"), acting),
        "fix__a1/agent/own-log.jsonl": lines(row()),
        "fix__a1/verifier/test-stdout.txt": "2 passed\n",
        "fix__a2/result.json": result("fix__a2", exception_info=failure),
        "fix__a3/config.json": {"trial_name": "fix__a3"},
        "fix__a3/agent/trajectory.json": trajectory(step("user", "Fix it")),
    }
    (done, failed), report = read(save(tmp_path, files))

    assert (done.id, done.group, done.reward, done.tokens, done.environment) == ("fix__a1", "fix", 1, 8, "bench")
    assert (done.scores, done.transcript.explanation) == ({"style": 0.5, "reward": 1}, "2 passed")
    _, acted, second, first = done.transcript.messages
    assert (acted.content[0], acted.tool_calls[0]) == (Reasoning("Hm"), ToolCall("a", "run", {"c": "a"}))
    assert [(each.tool_call_id, bool(each.error)) for each in (first, second)] == [("a", False), ("b", True)]
    assert (failed.reward, failed.transcript.error) == (None, "BuildError: No image")
    assert harbor_atif.RUNNING in report.warnings
    assert {"result.json", "fix__a1/agent/own-log.jsonl"} <= set(report.passed_over)


def test_a_task_in_several_parts_is_one_rollout(tmp_path):
    parts = [
        {"step_name": name, "verifier_result": {"rewards": {"reward": paid}}} for name, paid in [("z", 1), ("a", 0)]
    ]
    files = {f"steps/{name}/agent/trajectory.json": trajectory(step("agent", f"Did {name}")) for name in "az"}
    (record,), _ = read(save(tmp_path, files | {"result.json": result(reward={"reward": 0.5}, step_results=parts)}))

    assert [text for role, text in turns(record) if role != "note"] == ["Did z", "Did a"]
    assert (record.reward, record.scores) == (0.5, {"z.reward": 1, "a.reward": 0})


def test_continuations_and_subagents_join_their_trajectory(tmp_path):
    task = step("user", "Task")
    named = [
        {"trajectory_path": "/logs/agent/child.json"},
        {"trajectory_id": "inner"},
        {"trajectory_path": "gone.json"},
    ]
    files = {
        "trajectory.json": trajectory(
            *(task, step("agent", "Delegating", {"subagent_trajectory_ref": named})),
            subagent_trajectories=[trajectory(step("agent", "Embedded"), trajectory_id="inner")],
            continued_trajectory_ref="trajectory.cont-1.json",
        ),
        "child.json": trajectory(task | {"is_copied_context": True}, step("agent", "From a file")),
        "trajectory.cont-1.json": trajectory(
            *(task | {"is_copied_context": True}, step("user", "Hand-over", is_copied_context=True)),
            step("agent", "Done"),
            continued_trajectory_ref="trajectory.cont-1.json",
        ),
    }
    (record,), report = read(save(tmp_path, files))

    assert [text for _, text in turns(record)] == ["Task", "Delegating", atif.CONTINUED, "Hand-over", "Done"]
    assert [[each.content[0].text for each in agent.messages] for agent in record.transcript.messages[1].subagents] == [
        *(["From a file"], ["Embedded"], ["This subagent's transcript is not in the import."])
    ]
    assert (atif.MISSING in report.warnings, report.passed_over) == (True, [])


def test_a_path_brings_in_only_a_picture_or_a_trajectory_of_the_same_import(tmp_path):
    outside = write(tmp_path / "outside.png", PNG)
    paths = ["images/1.png", "/logs/agent/images/1.png", "../../outside.png", str(outside), "../result.json"]
    pictures = [{"type": "image", "source": {"media_type": "image/png", "path": path}} for path in paths]
    files = {
        "result.json": result(reward={"reward": 1}),
        "agent/trajectory.json": trajectory(step("user", pictures), continued_trajectory_ref="../result.json"),
        "agent/images/1.png": PNG,
    }
    (record,), _ = read(save(tmp_path / "trial", files))

    (message,) = record.transcript.messages
    embedded = Image("image/png", base64.b64encode(PNG).decode())
    assert message.content == [embedded, embedded, *(Image(reference=path) for path in paths[2:])]
    assert record.transcript.error == "The transcript goes on in “../result.json”, which could not be read."


def test_a_damaged_trajectory_is_reported_and_its_trial_is_left_for_later(tmp_path):
    cut = json.dumps(trajectory(step("user", "Task")), indent=1)[:-20]
    records, report = read(save(tmp_path, {"t/result.json": result(), "t/agent/trajectory.json": cut}))
    assert (records, places(report)) == ([], [("t/result.json", 1)])
    assert "t/agent/trajectory.json" in report.problems[0].message
