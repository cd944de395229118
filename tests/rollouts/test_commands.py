import io
import json

import pytest
from django.core.management import CommandError, call_command

from scopes.models import Environment
from tests.cast import tier
from tests.rollouts.files import lines, row, write


def run(*arguments):
    output, errors, status = io.StringIO(), io.StringIO(), 0
    try:
        call_command(*map(str, arguments), stdout=output, stderr=errors)
    except SystemExit as stopped:
        status = stopped.code
    return status, output.getvalue(), errors.getvalue()


def test_a_dry_run_reports_without_a_database(tmp_path):
    path = write(tmp_path / "a.jsonl", lines(row(step=1, reward=1), row(step=2, reward=0), {"id": 1}, row(step=2)))
    status, output, _ = run("import_rollouts", path, "--dry-run", "--json")
    assert status == 1
    assert json.loads(output) == {
        "format": "native",
        "rollouts": 3,
        "added": 0,
        "scored": 2,
        "mean_reward": 0.5,
        "steps": 2,
        "tool_calls": 0,
        "problems": [{"file": "a.jsonl", "line": 3, "message": "This rollout has no “messages”."}],
        "problem_count": 1,
        "reward_rules": ["The “reward” field."],
        "warnings": [],
        "passed_over": [],
    }


def test_import_creates_the_environment_at_the_top_tier_and_export_gives_it_back(db, tmp_path):
    given = row(id="a1", environment="sums", step=40, group="t", reward=1.0, scores={"f": 0.5}, tokens=2, metadata={})
    arguments = ["import_rollouts", write(tmp_path / "a.jsonl", lines(given)), "--environment", "sums", "--run", "r"]

    assert [json.loads(run(*arguments, "--json")[1])["added"] for _ in range(2)] == [1, 0]
    assert Environment.objects.get(slug="sums").tier == tier(3)
    assert json.loads(run("export_rollouts", "--run", "r")[1]) == {**given, "split": "training"}


def test_mistakes_in_the_arguments_leave_nothing_behind(db, tmp_path):
    assert run("import_rollouts", tmp_path / "typo", "--environment", "e", "--run", "r")[0] == 1
    for arguments in (["--run", "r"], ["--environment", "a b", "--run", "r"], ["--environment", "e", "--run", " "]):
        with pytest.raises(CommandError):
            run("import_rollouts", tmp_path, *arguments)
    with pytest.raises(CommandError, match="no run named"):
        run("export_rollouts", "--run", "r")
    assert not Environment.objects.exists()


def test_control_characters_never_reach_the_terminal(db, tmp_path):
    hostile = "\x1b[2J\x9b\u202e"
    write(tmp_path / f"{hostile}.jsonl", lines(row(hostile), row(reward=hostile)))
    write(tmp_path / f"{hostile}.txt", "")
    _, output, errors = run("import_rollouts", tmp_path, "--environment", "e", "--run", "r")
    _, exported, _ = run("export_rollouts", "--run", "r")

    assert set(output + errors + exported).isdisjoint("\x1b\x9b\u202e")
    assert errors.startswith("\\x1b[2J\\x9b\\u202e.jsonl:2: ")
    assert json.loads(exported)["messages"][1]["content"] == hostile
