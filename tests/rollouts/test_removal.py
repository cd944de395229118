from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.http import Http404
from django.urls import reverse

from accounts.models import AuditEvent
from reviews.canaries.actions.grafting import graft
from reviews.canaries.grafting import KnownAnswer
from reviews.models import Audit
from rollouts.actions import add_rollouts, claim, import_path, start_import
from rollouts.lineage.models import Checkpoint, Descent
from rollouts.models import Import, ImportedFile, Rollout, Run, RunPart, StoredTranscript
from rollouts.quality import warnings_for
from rollouts.removal import remove_import
from rollouts.reward.actions import choose_reward
from scopes.actions import write_design
from scopes.models import Environment, Role
from tests.cast import make_environment, make_member, make_researcher
from tests.reviews.work import UNSURE, Scene
from tests.rollouts.factories import make_record
from tests.rollouts.files import lines, row, write


@pytest.fixture
def researcher(db):
    return make_researcher()


def add(environment, *records, **options):
    return add_rollouts(actor=None, environment=environment, records=records, **{"run_name": "run", **options})


def totals(part):
    part = RunPart.objects.get(pk=part.pk)
    return {
        "rollouts": list(part.rollouts.order_by("id").values_list("source_id", "reward", "advantage")),
        "transcripts": StoredTranscript.objects.count(),
        "steps": list(part.step_summaries.order_by("step").values_list("step", "rollouts", "scored", "reward_sum")),
        "range": (part.environment.lowest_reward, part.environment.highest_reward),
        "part": (part.score_ranges, part.signs, part.source_environments, warnings_for(part)),
    }


def test_what_stays_is_as_if_the_import_had_never_been(environment, researcher):
    kept = [make_record(str(n), step=1, group=group, reward=n, scores={"x": n}) for n, group in enumerate("ggh")]
    part = add(environment, *kept).part
    before = totals(part)
    wrong = [
        make_record(f"wrong{n}", "", step=step, group=group, reward=50, scores={"x": -1, "y": 1}, environment="other")
        for n, (step, group) in enumerate([(1, "g"), (1, "h"), (2, "g"), (None, "")])
    ]
    job = add(environment, *kept, *wrong)
    assert all(totals(part)[key] != before[key] for key in before)

    remove_import(actor=researcher, job=job)

    assert totals(part) == before
    event = AuditEvent.objects.get(kind="import.removed")
    assert (event.actor, event.target_id, event.details) == (researcher, str(job.public_id), {"rollouts": 4})
    assert add(environment, *wrong).added == 4


def test_an_emptied_run_goes_but_an_environment_that_was_there_before_stays(environment, researcher, tmp_path):
    path = write(tmp_path / "a.jsonl", lines(row(reward=1)))
    first, _ = [import_path(actor=None, environment=environment, run_name="run", path=path) for _ in range(2)]
    remove_import(actor=researcher, job=first)

    environment.refresh_from_db()
    assert [model.objects.count() for model in (Import, ImportedFile, Rollout, RunPart, Run)] == [0] * 5
    assert environment.lowest_reward is None


def test_only_the_removed_files_are_forgotten(environment, researcher, tmp_path):
    paths = [write(tmp_path / f"{name}.jsonl", lines(row(name))) for name in "ab"]
    first, _ = [import_path(actor=None, environment=environment, run_name="run", path=path) for path in paths]
    remove_import(actor=researcher, job=first)

    assert list(ImportedFile.objects.values_list("path", flat=True)) == ["b.jsonl"]


def test_environments_that_it_created_go_unless_someone_has_worked_on_them(client, environment, researcher):
    names = ["untouched", "looked-at", "designed", "granted", "rewarded", "imported-into"]
    job = add(environment, *(make_record("a", environment=name, reward=1) for name in names), by_environment=True)
    made = Environment.objects.in_bulk(names, field_name="slug")
    client.force_login(researcher)
    client.post(reverse("review-now", args=[made["looked-at"].run_parts.get().public_id]))
    assert (Audit.objects.count(), made["looked-at"].current_scope().is_template) == (1, True)
    write_design(actor=researcher, environment=made["designed"], prompt="Add.", sandbox="", grader="")
    make_member(made["granted"], Role.DESIGNER)
    choose_reward(actor=researcher, environment=made["rewarded"], weights={}, pass_mark=1)
    add(made["imported-into"], make_record("b"))

    remove_import(actor=researcher, job=job)

    assert set(Environment.objects.values_list("slug", flat=True)) == {environment.slug, *names[2:]}
    assert made["granted"].current_version().number == 1
    assert list(RunPart.objects.values_list("environment__slug", "rollouts__source_id")) == [("imported-into", "b")]
    assert AuditEvent.objects.filter(kind="environment.removed").count() == 2


def test_the_page_asks_first(client, environment, researcher):
    job = add(environment, make_record("a"), make_record("b"))
    url = reverse("remove-import", args=[job.public_id])
    client.force_login(researcher)

    assert url in client.get(reverse("import", args=[job.public_id])).text
    assert "the 2 rollouts that it added" in client.get(url).text
    assert Rollout.objects.count() == 2
    assert "The import is removed, with its 2 rollouts." in client.post(url, follow=True).text
    assert (Rollout.objects.count(), client.post(url).status_code) == (0, 404)


@pytest.mark.parametrize("has_child", [False, True])
def test_an_emptied_run_goes_with_its_lineage_unless_another_came_from_it(client, db, has_child):
    low, high = make_environment(rank=1), make_environment(rank=2)
    job = add(low, make_record("a"))
    run, parent = job.part.run, add(low, make_record("a"), run_name="base").part.run
    hidden = add(high, make_record("a"), run_name="unannounced").part.run
    run.checkpoints.create(step=1)
    for later, earlier in [(run, parent), (hidden, run)][: 1 + has_child]:
        Descent.objects.create(run=later, parent=earlier, kind=Descent.Kind.CONTINUED, step=1)
    url = reverse("remove-import", args=[job.public_id])
    client.force_login(make_researcher(1))

    page = client.get(url).text
    assert all(words in page for words in ("It has 1 checkpoint.", "It came from base."))
    assert "unannounced" not in page
    client.post(url)
    assert (Checkpoint.objects.count(), Descent.objects.count()) == ((1, 2) if has_child else (0, 0))
    assert client.get(reverse("run", args=[job.part.public_id])).status_code == (200 if has_child else 404)


def test_an_import_that_verdicts_depend_on_stays(client, db):
    scene = Scene()
    scene.start()
    scene.vote(UNSURE)
    job, before = scene.part.imports.get(), totals(scene.part)
    client.force_login(scene.researcher)

    assert "cannot be removed" in client.post(reverse("remove-import", args=[job.public_id]), follow=True).text
    assert totals(scene.part) == before


def test_an_import_that_lent_its_task_to_a_canary_stays(environment, researcher):
    job = add(environment, make_record("host", reward=1))
    probe = add(environment, make_record("probe"), run_name="probes").part.rollouts.get()
    turns = probe.transcript().messages[-1:]
    graft(actor=researcher, probe=probe, host=job.part.rollouts.get(), turns=turns, answer=KnownAnswer("good"))

    with pytest.raises(ValidationError, match="A canary was made from"):
        remove_import(actor=researcher, job=job)


def test_it_takes_clearance_and_an_import_that_nobody_is_reading(transactional_db):
    job = start_import(actor=None, environment=make_environment(rank=2), run_name="run")

    def remove(actor):
        try:
            remove_import(actor=actor, job=job)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with claim(job), pytest.raises(ValidationError, match="still being read"):
            pool.submit(remove, make_researcher(2)).result()
        with pytest.raises(Http404):
            pool.submit(remove, make_researcher(1)).result()
        pool.submit(remove, make_researcher(2)).result()
    assert not Import.objects.exists()
