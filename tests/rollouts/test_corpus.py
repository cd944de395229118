import io
import json

import pytest
from django.core.management import call_command

from rollouts.actions import import_path
from rollouts.formats.registry import FORMATS
from tests.rollouts.files import read

IN_CORPUS = [name for name in FORMATS if name != "verifiers-traces"]


def units(corpus, name):
    found = [unit for unit in json.loads((corpus / "manifest.json").read_text()) if unit["format"] == name]
    assert found
    return found


@pytest.mark.parametrize("name", IN_CORPUS)
def test_every_unit_matches_the_manifest_and_survives_an_export(corpus, environment, tmp_path, name):
    for number, unit in enumerate(units(corpus, name)):
        if not unit.get("exact", True):
            continue
        run = f"run-{number}"
        job = import_path(actor=None, environment=environment, run_name=run, path=corpus / unit["path"])
        mean = None if unit["mean_reward"] is None else pytest.approx(unit["mean_reward"], abs=1e-6)
        assert (job.format, job.read, job.added, job.scored, job.mean_reward, job.steps, job.tool_calls) == (
            *(name, unit["rollouts"], unit["rollouts"], unit["scored_rollouts"]),
            *(mean, unit["steps"], unit["tool_calls"]),
        ), unit["path"]
        assert job.problems == []
        if not job.read:
            continue

        with (tmp_path / "export.jsonl").open("w", encoding="utf-8") as exported:
            call_command("export_rollouts", run=run, stdout=exported)
        again = import_path(actor=None, environment=environment, run_name=run, path=tmp_path / "export.jsonl")
        assert (again.read, again.added, again.problems) == (unit["rollouts"], 0, []), unit["path"]


def test_trl_says_which_weights_it_used_and_leaves_the_other_files_alone(corpus):
    records, report = read(corpus / "trl/lenient")

    assert report.reward_rules == [
        "correctness + 0.05 × brevity. The weights were recovered from the advantages, which are not scaled."
    ]
    assert (report.passed_over, report.warnings) == (["about.json", "truth.csv"], [])
    truth = (corpus / "trl/lenient/truth.csv").read_text().splitlines()[1:]
    assert [record.id for record in records] == [line.split(",")[0] for line in truth]


def test_all_the_inspect_logs_fit_in_one_run(corpus, environment):
    output = io.StringIO()
    options = {"environment": environment.slug, "run": "evals", "json": True, "stdout": output}
    call_command("import_rollouts", str(corpus / "inspect-eval"), **options)

    total = sum(unit["rollouts"] for unit in units(corpus, "inspect-eval"))
    result = json.loads(output.getvalue())
    # One log of five samples is there twice, in the two compressions.
    assert (result["rollouts"], result["added"], result["problems"]) == (total, total - 5, [])


@pytest.mark.parametrize(
    "name", ["verl", "verifiers", "nemo-gym", "harbor-job", "swe-agent", "mini-swe-agent", "atropos"]
)
def test_a_formats_whole_folder_fits_in_one_run_and_adds_nothing_the_second_time(corpus, environment, name):
    total = sum(unit["rollouts"] for unit in units(corpus, name))
    for added in (total, 0):
        job = import_path(actor=None, environment=environment, run_name="all", path=corpus / name)
        assert (job.format, job.read, job.added, job.problems) == (name, total, added, [])


def test_harbors_continuations_and_subagents_are_not_rollouts_of_their_own(corpus):
    records, report = read(corpus / "harbor-atif")

    # Of 11 files, one is a continuation and three are subagents, whose four calls are copies of their parent's.
    assert (len(records), report.tool_calls, report.problems, report.passed_over) == (7, 32 + 2 + 17 - 4, [], [])


def test_every_verifiers_group_is_one_task(corpus):
    references = {}
    for record in read(corpus / "verifiers")[0]:
        assert references.setdefault(record.group, record.transcript.reference) == record.transcript.reference
    assert len(references) == 241
