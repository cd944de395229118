import io
import json

import pytest
from django.core.management import CommandError, call_command

from rollouts.models import Rollout, SavedMapping
from scopes.models import Environment
from tests.cast import make_researcher, tier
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
        "mapping": [],
        "environments": {},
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
    assert run("import_rollouts", tmp_path, "--environment", "e", "--run", "r")[0] == 1
    write(tmp_path / "a.jsonl", lines(row()))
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


ODD = "Asked,Said,Mark,Where\n2 + 2?,Four.,1,sums\nA rhyme?,Time.,0,poems\n"
OPTIONS = ["--prompt-field", "asked", "--response-field", "Said", "--reward-field", "Mark"]


def test_a_mapping_is_given_as_options_and_the_report_says_what_was_used(tmp_path):
    path = write(tmp_path / "a.csv", ODD)
    status, _, errors = run("import_rollouts", path, "--dry-run")
    assert status == 1
    assert "“Asked”, “Said”, “Mark”, “Where”. Say which hold the rollout: --messages-field NAME" in errors

    status, output, _ = run("import_rollouts", path, "--dry-run", *OPTIONS)
    assert (status, output.splitlines()[:3]) == (
        0,
        [
            "Read 2 rollouts (csv). Dry run: nothing was stored.",
            "Scored: 2. Mean reward: 0.5. Steps: none. Tool calls: 0.",
            "Given: prompt from “Asked”; response from “Said”; reward from “Mark”.",
        ],
    )


def test_a_saved_mapping_is_used_by_name_and_options_overrule_it(db, tmp_path):
    fields = {"prompt": "Asked", "response": "Said", "reward": "Mark"}
    SavedMapping.objects.create(name="ours", tier=tier(1), saved_by=make_researcher(), mapping={"fields": fields})
    arguments = ["import_rollouts", write(tmp_path / "a.csv", ODD), "--dry-run", "--json", "--mapping"]

    assert json.loads(run(*arguments, "ours")[1])["scored"] == 2
    assert json.loads(run(*arguments, "ours", "--reward-field", "")[1])["scored"] == 0
    with pytest.raises(CommandError, match=r"No mapping is saved as “theirs”\. Saved: ours"):
        run(*arguments, "theirs")


def test_without_an_environment_the_rows_must_name_theirs(db, tmp_path):
    tier(3)
    arguments = ["import_rollouts", write(tmp_path / "a.csv", ODD + "Who?,Me.,1,\n"), "--run", "r", *OPTIONS]
    with pytest.raises(CommandError, match="The rows name no environment"):
        run(*arguments)
    assert not Environment.objects.exists()

    status, output, errors = run(*arguments, "--environment-field", "Where")
    assert (status, errors.strip()) == (
        1,
        "a.csv:4: This row names no environment. Give --environment SLUG to import it.",
    )
    assert "Environments: sums (1), poems (1)." in output
    assert sorted(Rollout.objects.values_list("part__environment__slug", "reward")) == [("poems", 0), ("sums", 1)]


def test_a_terminal_gets_a_progress_bar(tmp_path, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    _, output, _ = run("import_rollouts", write(tmp_path / "a.jsonl", lines(row())), "--dry-run", "--json")
    assert (json.loads(output)["rollouts"], "0% " in terminal.getvalue()) == (1, True)
