"""One dump that holds several environments."""

import pytest
from django.urls import reverse

from rollouts import rows, store
from rollouts.actions import add_rollouts, finish_import, run_import, start_import
from rollouts.formats import Report
from rollouts.models import Rollout, RunPart
from scopes.actions import create_environment
from scopes.models import Environment
from tests.cast import make_environment, make_researcher
from tests.rollouts.factories import make_record


def dump(*names):
    """Every environment numbers its rollouts and its groups from the start."""
    return [
        make_record(str(n), environment=name, step=1, group="g", reward=10 * place + n)
        for n in range(2)
        for place, name in enumerate(names)
    ]


def add(environment, records, **options):
    return add_rollouts(environment=environment, run_name="run", records=records, **{"actor": None, **options})


def stored(*fields):
    return list(Rollout.objects.order_by("id").values_list(*fields))


def test_each_row_goes_to_its_environment_in_the_order_of_the_file(client, environment):
    researcher, known = make_researcher(2), make_environment()
    records = dump(known.slug, "Lab/new  maths", "")
    job = add(environment, records, actor=researcher, by_environment=True)

    slugs = [known.slug, "labnew-maths", environment.slug]
    assert stored("part__environment__slug", "source_id", "advantage") == [
        (slug, str(n), n - 0.5) for n in range(2) for slug in slugs
    ]
    new = Environment.objects.get(slug="labnew-maths")
    assert (new.name, new.tier, new.lowest_reward, new.highest_reward) == ("Lab/new maths", researcher.tier, 10, 11)
    assert [(link.part.environment, link.read, link.added, link.created_environment) for link in job.by_part()] == [
        (environment, 2, 2, False),
        (known, 2, 2, False),
        (new, 2, 2, True),
    ]
    assert (job.added, job.warnings, add(environment, records, actor=researcher, by_environment=True).added) == (
        6,
        [],
        0,
    )
    client.force_login(researcher)
    page = client.get(reverse("import", args=[job.public_id])).text
    assert all(each.name in page for each in (environment, known, new))


def test_nothing_goes_above_the_importers_clearance(environment):
    secret, researcher = make_environment(rank=3), make_researcher(1)
    for added in (4, 0):
        assert add(environment, dump(secret.slug, secret.name), actor=researcher, by_environment=True).added == added

    assert not secret.run_parts.exists()
    assert set(stored("part__environment__tier__rank")) == {(1,)}


def test_the_report_takes_clearance_for_every_environment_in_it(client, environment):
    job = add(environment, dump("", make_environment(rank=3).slug), by_environment=True)
    for rank, status in [(3, 200), (1, 404)]:
        client.force_login(make_researcher(rank))
        for page in ("import", "remove-import"):
            assert client.get(reverse(page, args=[job.public_id])).status_code == status


@pytest.mark.parametrize("failed", [False, True])
def test_an_environment_made_for_unnamed_rows_goes_if_there_are_none(db, failed):
    spare = create_environment(actor=None, name="spare")
    job = start_import(actor=None, environment=spare, run_name="run", by_environment=True, created_environment=True)
    if failed:
        store.Writer(job, Report()).write(next(rows.batches(dump("a", "b"))))
        finish_import(job, Report(), failed=True)
    else:
        run_import(job, dump("a", "b"), Report())

    assert list(Environment.objects.values_list("slug", flat=True)) == ["a", "b"]
    assert (job.part.environment.slug, RunPart.objects.count(), job.added) == ("a", 2, 4)


def test_a_field_of_task_names_does_not_make_an_environment_of_each(environment, monkeypatch):
    monkeypatch.setattr(store, "MAX_ENVIRONMENTS", 2)
    job = add(environment, dump("a", "b", "c"), by_environment=True)

    assert (job.added, job.problem_count) == (4, 2)


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_in_one_environment_clashing_ids_and_groups_are_kept_apart(environment, monkeypatch, batch_rows):
    monkeypatch.setattr(rows, "BATCH_ROWS", batch_rows)
    records = dump("sums", environment.slug)  # The text is equal too.
    job = add(environment, records)

    slug = environment.slug
    assert stored("source_id", "group", "reward", "advantage") == [
        ("0", "g", 0, -0.5),
        (f"{slug}/0", f"{slug}/g", 10, -0.5),
        ("1", "g", 1, 0.5),
        (f"{slug}/1", f"{slug}/g", 11, 0.5),
    ]
    assert [warning[:44] for warning in job.warnings] == [
        "Rows of different environments have the same",
        "The rows name more than one environment: “su",
    ]
    for again in (records, records[::-1]):
        job = add(environment, again)
        assert (job.added, job.problems) == (0, [])


def test_a_row_that_is_in_the_file_twice_is_not_dropped_in_silence(environment):
    job = add(environment, [make_record("a"), make_record("a")])

    assert job.warnings == ["Some rows repeat an earlier row's id and content. Each such rollout is kept once."]
