"""Export followed by import loses nothing."""

import json

import pytest
from django.core.management import call_command
from django.urls import reverse

from accounts.models import AuditEvent
from rollouts.actions import add_rollouts, import_path
from rollouts.models import Rollout
from rollouts.reward.actions import choose_reward
from rollouts.rows import ORIGINAL_ADVANTAGE, ORIGINAL_REWARD
from tests.cast import make_environment, make_researcher
from tests.rollouts.factories import make_record
from tests.rollouts.files import write

FIELDS = [
    "source_id",
    "split",
    "step",
    "group",
    "reward",
    "scores",
    "tokens",
    "tokens_estimated",
    "tools",
    "tool_calls",
]


@pytest.fixture
def export(tmp_path, capsys):
    def run(name):
        call_command("export_rollouts", run=name)
        return write(tmp_path / f"{name}.jsonl", capsys.readouterr().out)

    return run


def content(run_name, *more):
    rollouts = Rollout.objects.filter(part__run__name=run_name).order_by("id")
    return [
        (*values, transcript.transcript(), pytest.approx(transcript.advantage))
        for values, transcript in zip(rollouts.values_list(*FIELDS, *more), rollouts, strict=True)
    ]


def load(environment, run_name, path, **options):
    job = import_path(actor=None, environment=environment, run_name=run_name, path=path, **options)
    assert job.problems == []
    return job


@pytest.mark.parametrize(
    "pattern",
    [
        "atropos/*/*.jsonl",
        "chat-json/*/*",
        "harbor-atif/*/golden/terminus_2",
        "harbor-job/*/job",
        "inspect-eval/*/*re-bench*.eval",
        "inspect-json/UKGovernmentBEIS__inspect_ai",
        "mini-swe-agent/*/*",
        "nemo-gym/*",
        "swe-agent/*",
        "tau-bench/*/*.json",
        "trl/lenient",
        "verifiers/PrimeIntellect-ai__verifiers",
        "verl/*/rollout_data",
    ],
)
def test_real_files_come_back_the_same(environment, corpus, export, pattern):
    first = import_path(actor=None, environment=environment, run_name="first", path=min(corpus.glob(pattern)))
    exported = export("first")

    assert load(environment, "second", exported).added == first.added > 0
    assert content("second", "digest") == content("first", "digest")
    assert export("second").read_bytes() == exported.read_bytes()
    assert load(environment, "first", exported).added == 0


def test_a_run_of_several_environments_comes_back_whichever_way_it_is_imported(environment, export):
    records = [
        make_record(str(n), environment=name, group="g", reward=n * weight)
        for n in range(3)
        for weight, name in enumerate(["sums", "poems"], 1)
    ]
    add_rollouts(actor=None, environment=environment, run_name="first", records=records, by_environment=True)
    first = content("first", "part__environment")

    load(environment, "apart", export("first"), by_environment=True)
    assert content("apart", "part__environment") == first

    assert load(environment, "together", export("first")).added == 6
    together = [json.loads(line) for line in export("together").read_text().splitlines()]
    assert [(row["environment"], row["reward"]) for row in together] == [(r.environment, r.reward) for r in records]


def test_a_chosen_reward_is_exported_with_the_imported_one_beside_it(environment, export):
    records = [make_record(str(n), group="g", reward=1, advantage=0, scores={"cost": 4.0 * n}) for n in range(2)]
    add_rollouts(actor=None, environment=environment, run_name="first", records=records)
    choose_reward(actor=make_researcher(), environment=environment, weights={"cost": 1}, lower_is_better=True)
    exported = export("first")

    assert load(environment, "first", exported).added == 0
    elsewhere = load(make_environment(), "second", exported).part
    originals = {ORIGINAL_REWARD: 1, ORIGINAL_ADVANTAGE: 0}
    assert list(elsewhere.rollouts.order_by("id").values_list("reward", "advantage", "scores")) == [
        (0, 2, {"cost": 0, **originals}),
        (4, -2, {"cost": 4, **originals}),
    ]


def test_the_download_holds_one_part_and_enters_the_trail(client, environment, export):
    researcher, records = make_researcher(1), [make_record("a", "Vier\u2028\0ü"), make_record("b")]
    part = add_rollouts(actor=None, environment=environment, run_name='A "run"', records=records).part
    expected = export('A "run"').read_bytes()
    add_rollouts(actor=None, environment=make_environment(rank=3), run_name='A "run"', records=records)
    client.force_login(researcher)

    response = client.get(reverse("export", args=[part.public_id]))

    assert response.getvalue() == expected
    assert response["Content-Disposition"] == f'attachment; filename="a-run.{environment.slug}.jsonl"'
    assert AuditEvent.objects.get(kind="run.exported", actor=researcher).details == {"run_part": str(part.public_id)}
