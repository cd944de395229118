import json

from rollouts.formats import swe_bench
from rollouts.transcript import Reasoning
from tests.rollouts.files import read, turns, write

CALL = {"id": "c1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}
INFO = {"exit_status": "Submitted", "submission": "the patch", "model_stats": {"tokens_received": 30}}


def mini(name, *said):
    said = said or (
        {"role": "user", "content": "Fix it"},
        {"role": "assistant", "tool_calls": [CALL], "extra": {"response": {"usage": {"completion_tokens": 5}}}},
        {"role": "tool", "content": "No", "tool_call_id": "c1", "extra": {"returncode": 2, "raw_output": "No"}},
        {"role": "exit", "content": "the patch", "extra": INFO},
    )
    return json.dumps({"info": INFO, "messages": said, "trajectory_format": "mini-swe-agent-1.1", "instance_id": name})


def report_of(name, resolved):
    tests = {"FAIL_TO_PASS": {"success": ["test_a"], "failure": [] if resolved else ["test_b"]}}
    return json.dumps({name: {"resolved": resolved, "tests_status": tests}})


def test_a_report_gives_the_reward_and_submitted_does_not(tmp_path):
    for name in ("x-1", "x-2"):
        write(tmp_path / f"output/{name}/{name}.traj.json", mini(name))
    write(tmp_path / "logs/x-1/report.json", report_of("x-1", False))
    (graded, ungraded), report = read(tmp_path)

    assert (graded.reward, graded.scores, graded.tokens, ungraded.reward) == (0, {"FAIL_TO_PASS": 0.5}, 5, None)
    assert graded.transcript.explanation == "FAIL_TO_PASS: 1 of 2 tests passed.\n- Failed: test_b"
    assert turns(graded) == [("user", "Fix it"), ("assistant", ""), ("tool", "No"), ("submission", "the patch")]
    assert graded.transcript.messages[2].error == "The command exited with code 2."
    assert (swe_bench.NO_REPORT in report.warnings, report.passed_over) == (True, [])


def test_each_run_gets_only_its_own_report(tmp_path):
    for run in ("run1", "run2", "run3"):
        write(tmp_path / f"output/{run}/x-1/x-1.traj.json", mini("x-1"))
    write(tmp_path / "logs/run1_eval/x-1/report.json", report_of("x-1", False))
    write(tmp_path / "logs/run2_eval/x-1/report.json", report_of("x-1", True))
    assert [record.reward for record in read(tmp_path)[0]] == [0, 1, None]


def test_summaries_of_a_whole_evaluation(tmp_path):
    for run, name in [(run, f"{run}-{number}") for run in "abc" for number in (1, 2, 3)]:
        write(tmp_path / f"{run}/trajs/{name}.traj.json", mini(name))
    write(tmp_path / "a/results/results.json", json.dumps({"resolved": ["a-1"], "no_logs": ["a-3"]}))
    write(tmp_path / "b/model.run.json", json.dumps({"resolved_ids": ["b-1"], "unresolved_ids": ["b-2"]}))
    assert [record.reward for record in read(tmp_path)[0]] == [1, 0, None, 1, 0, None, None, None, None]


def test_mini_swe_agent_with_responses_items(tmp_path):
    call = {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": "{}"}
    said = [
        {"object": "response", "output": [call], "usage": {"output_tokens": 4}},
        {"type": "function_call_output", "call_id": "c1", "output": "Done", "extra": {"returncode": 0}},
    ]
    (record,), report = read(write(tmp_path / "x.traj.json", mini("x", *said)))
    assert (turns(record), record.tokens, report.tool_calls) == ([("assistant", ""), ("tool", "Done")], 4, 1)


def test_swe_agent_is_read_from_its_history_without_the_demonstration(tmp_path):
    calls = [CALL, CALL | {"id": "c2"}]
    history = [
        {"role": "user", "content": "An example", "is_demo": True},
        {"role": "user", "content": "Fix it"},
        {"role": "assistant", "content": "Looking", "tool_calls": calls, "thinking_blocks": [{"thinking": "Hm"}]},
        {"role": "tool", "content": "a.py", "tool_call_ids": ["c2"]},
    ]
    run = {"trajectory": [{"action": "ls"}], "history": history, "info": INFO | {"exit_status": "exit_cost"}}
    write(tmp_path / "x-1.traj", json.dumps(run, indent=1))
    write(tmp_path / "results.json", json.dumps({"resolved": ["x-1"]}))
    (record,), report = read(tmp_path)

    assert (report.format, record.group, record.reward, record.tokens) == ("swe-agent", "x-1", 1, 30)
    assert [text for _, text in turns(record)] == ["Fix it", "Looking", "a.py", "the patch"]
    _, acting, answer, _ = record.transcript.messages
    assert (acting.content[0], answer.tool_call_id) == (Reasoning("Hm"), "c2")
    assert record.transcript.error == "The run ended with: exit_cost"
