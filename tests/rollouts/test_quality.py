import json

import pytest
from django.core.management import call_command

from rollouts import rows
from rollouts.actions import add_rollouts
from rollouts.formats import Record, Report, tokens
from rollouts.models import Rollout
from rollouts.quality import warnings_for
from rollouts.transcript import Image, Message, Reasoning, Subagent, Text, ToolCall, Transcript
from tests.rollouts.factories import make_record
from tests.rollouts.files import lines, read, row, write

CALL = Message("assistant", tool_calls=[ToolCall("1", "ls", {})])


def prose(n, length):
    return " ".join(str(n * word) for word in range(1, 400))[:length]


def episode(*messages, error=""):
    return Record(id="a", transcript=Transcript([Message("user", [Text("Go.")]), *messages], error=error))


def warnings(records):
    report = Report()
    for record in records:
        report.count(record)
    return report.warnings


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda n: make_record("a", prose(n, 90 + n) + "..."), "in 10 of 10 rollouts the AI's text ends in “...”"),
        (lambda n: make_record("a", prose(n, 90 + n) + " [12 chars truncated]\n"), "the AI's text ends in"),
        (
            lambda n: make_record("a", prose(n, 512 if n > 6 else 99)),
            "4 of 10 rollouts the AI's text stops at exactly 512",
        ),
        (lambda n: make_record("a", question=prose(n, 200) + "…"), "the prompt breaks off at exactly 201 characters"),
        (lambda n: episode(CALL, error="Rate limit exceeded" * (n > 4)), "mostly errors: 6 of 10 ended in an error"),
        (lambda n: make_record("a", "openai.APIError: no route"), "10 of 10 ended in an error"),
        (lambda n: make_record("a", " "), "10 of 10 hold no answer from the AI"),
        (lambda n: episode(CALL, Message("tool", error="No sandbox")), "10 of 10 got an error from every tool call"),
    ],
)
def test_poor_transcripts_are_warned_of(make, said):
    [warning] = warnings(map(make, range(1, 11)))
    assert said in warning


@pytest.mark.parametrize(
    "make",
    [
        lambda n: make_record("a", "Well..."),
        lambda n: make_record("a", prose(n, 90 + n) + "..." * (n == 1)),
        lambda n: make_record("a", prose(1, 500)),  # A collapsed policy says one thing.
        lambda n: make_record("a", prose(n, 137)),  # So does a template, nearly.
        lambda n: make_record("a", question=f"Continue: {prose(n, 90 + n)}..."),
        lambda n: make_record("a", "Errors like this come from rounding."),
        lambda n: episode(CALL, error="Stopped at the message limit of 30."),
        lambda n: episode(CALL, error="The response is incomplete: max_output_tokens."),
        lambda n: episode(CALL, error="Crashed" * (n > 5)),
        lambda n: episode(CALL, Message("tool", error="No file"), CALL, Message("tool", [Text(prose(n, 200) + "...")])),
    ],
)
def test_ordinary_transcripts_are_not(make):
    assert warnings(map(make, range(1, 11))) == []


def test_one_broken_environment_is_not_hidden_by_the_others():
    found = warnings([make_record("a", environment="sound")] * 9 + [make_record("b", "", environment="broken")])
    assert found[1].startswith("In “broken”: The rollouts are mostly errors: 1 of 1")


def test_the_dry_run_the_report_and_the_run_give_the_same_warning(environment, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 2)
    path = write(tmp_path / "a.jsonl", lines(*(row(prose(n, 500)) for n in range(1, 6))))
    call_command("import_rollouts", path, "--dry-run", "--json")
    [warning] = json.loads(capsys.readouterr().out)["warnings"]

    for _ in range(2):
        job = add_rollouts(actor=None, environment=environment, run_name="run", records=read(path)[0])
        assert job.warnings == warnings_for(environment.run_parts.get()) == [warning]


def test_in_the_corpus_only_the_poor_runs_are_warned_of(corpus):
    found = {}
    for unit in json.loads((corpus / "manifest.json").read_text()):
        for warning in (text for signs in read(corpus / unit["path"])[1].signs.values() for text in signs.warnings()):
            found["/".join(unit["path"].split("/")[-2:])] = warning.split(":")[0].split()[-1]

    assert found == {
        "native/writing-rubric-run.jsonl": "short",
        "open-thoughts__OpenThoughts-Agent/job": "errors",  # Cancelled before any answer.
        "evaleval__every_eval_ever/healthbench.json": "errors",
        "UKGovernmentBEIS__inspect_ai/log_tool_call_error.json": "errors",  # Tool results, and nothing else.
        "gsm8k--gpt-4.1-mini/0036a836": "errors",  # Saved without completions.
        "tool-test--gpt-4.1-mini/5cde0948": "errors",
    }


def test_tokens_are_estimated_from_what_the_ai_wrote():
    helper = Subagent("helper", [Message("user", [Text("x" * 99)]), Message("assistant", [Text("四" * 4)])])
    answer = Message("assistant", [Reasoning("x" * 8), Text("x" * 5), Image("image/png", "x" * 99)], CALL.tool_calls)

    assert tokens.estimate([answer, Message("tool", [Text("x" * 99)], subagents=[helper])]) == 8  # Of 29 bytes.


def test_only_estimated_counts_are_marked(environment):
    records = [make_record("a", tokens=0), make_record("b"), make_record("c", tokens=9, tokens_estimated=True)]
    add_rollouts(actor=None, environment=environment, run_name="run", records=records)

    assert list(Rollout.objects.order_by("id").values_list("tokens", "tokens_estimated")) == [
        (0, False),
        (2, True),
        (9, True),
    ]
