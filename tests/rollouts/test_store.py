from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.http import Http404

from accounts.models import AuditEvent
from rollouts import rows
from rollouts.actions import add_rollouts, import_path
from rollouts.models import Rollout
from tests.cast import make_environment, make_researcher
from tests.rollouts.factories import make_record, make_run
from tests.rollouts.files import lines, row, write, write_zip


def add(environment, records, actor=None):
    return add_rollouts(actor=actor, environment=environment, run_name="run", records=records)


def load(environment, path):
    return import_path(actor=None, environment=environment, run_name="run", path=path)


def test_later_arrivals_join_the_run_and_its_summaries(environment):
    part = make_run(environment, count=4, steps=2, name="run")
    assert make_run(environment, count=4, steps=2, name="run", start=3, reward=lambda i: float(i % 2)) == part

    assert list(part.rollouts.order_by("id").values_list("source_id", "step", "advantage")) == [
        ("r0", 1, -0.5),
        ("r1", 1, 0.5),
        ("r2", 2, -0.5),
        ("r3", 2, 0.5),
        ("r4", 3, -0.5),
        ("r5", 3, 0.5),
        ("r6", 4, None),
    ]
    summaries = part.step_summaries.order_by("step").values_list("step", "rollouts", "scored", "reward_sum")
    assert list(summaries) == [(1, 2, 2, 1), (2, 2, 2, 1), (3, 2, 2, 1), (4, 1, 1, 0)]
    assert (environment.lowest_reward, environment.highest_reward) == (0, 1)
    assert part.rollouts.get(source_id="r1").transcript().messages[1].content[0].text == "Answer number 1: it is 2."


def test_an_id_that_returns_with_other_content_is_reported_and_not_overwritten(environment):
    add(environment, [make_record(name, reward=1) for name in "abc"])
    job = add(
        environment,
        [
            make_record("a", reward=1),
            make_record("b", "Five.", reward=1, file="f", line=2),
            make_record("c", reward=0, file="f", line=3),
            make_record("a", "Five.", split="evaluation"),
        ],
    )
    assert (job.added, [problem["line"] for problem in job.problems]) == (1, [2, 3])
    kept = Rollout.objects.get(source_id="b")
    assert (kept.transcript().messages[1].content[0].text, Rollout.objects.get(source_id="c").reward) == ("Four.", 1)


def test_the_same_files_add_nothing_whatever_held_them(environment, tmp_path):
    content = lines(row(), row())
    assert load(environment, write(tmp_path / "dump/logs/a.jsonl", content).parents[1]).added == 2

    for path in [
        write(tmp_path / "renamed/logs/a.jsonl", content).parents[1],
        tmp_path / "dump/logs/a.jsonl",
        write_zip(tmp_path / "outside.zip", {"copy/logs/a.jsonl": content}),
        write_zip(tmp_path / "inside.zip", {"logs/a.jsonl": content}),
        write_zip(tmp_path / "deep.zip", {"home/me/dump/logs/a.jsonl": content}),
    ]:
        job = load(environment, path)
        assert (job.read, job.added, job.problems) == (2, 0, []), path
    assert sorted(Rollout.objects.values_list("source_id", flat=True)) == ["logs/a.jsonl/0", "logs/a.jsonl/1"]


def test_equal_files_in_one_folder_are_still_different_rollouts(environment, tmp_path):
    write(tmp_path / "a.jsonl", lines(row()))
    write(tmp_path / "seed2/a.jsonl", lines(row()))
    assert [load(environment, tmp_path).added for _ in range(2)] == [2, 0]


def test_an_import_cut_off_halfway_is_finished_by_the_next(environment, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 2)
    records = [make_record(str(n), group="g", reward=n, advantage=9 if n == 4 else None) for n in range(5)]

    def cut_off():
        yield from records[:3]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add(environment, cut_off())
    job = add(environment, records)

    assert job.added == 3
    assert list(Rollout.objects.order_by("id").values_list("advantage", flat=True)) == [-2, -1, 0, 1, 9]
    assert list(job.part.step_summaries.values_list("step", "rollouts", "reward_sum")) == [(None, 5, 10)]


def test_imports_at_the_same_time_store_each_rollout_once(transactional_db, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 10)
    environment = make_environment()

    def run(_):
        try:
            return add(environment, [make_record(str(n), reward=1) for n in range(100)]).added
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(run, range(4))) == 100
    assert list(environment.run_parts.values_list("step_summaries__rollouts", flat=True)) == [100]


def test_only_a_cleared_researcher_imports_and_the_trail_has_no_names(db):
    environment = make_environment(rank=2)
    job = add(environment, [make_record("a")], make_researcher(2))
    with pytest.raises(Http404):
        add(environment, [make_record("b")], make_researcher(1))

    assert list(AuditEvent.objects.filter(target_type="import").order_by("id").values_list("kind", "details")) == [
        ("import.started", {"run_part": str(job.part.public_id)}),
        ("import.done", {"read": 1, "added": 1, "problems": 0}),
    ]


def rows_visited():
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname = 'rollouts_rollout'
                OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'rollouts_rollout'::regclass)
            """
        )
        return cursor.fetchone()[0]


def analyse():
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE rollouts_rollout")


def test_a_new_run_is_not_scanned_for_each_id(environment, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 100)
    make_run(environment, count=1000)
    analyse()
    before = rows_visited()
    make_run(environment, count=1000)
    assert rows_visited() - before < 20_000


@pytest.mark.parametrize("step", [None, 1])
@pytest.mark.parametrize("planner_knows", [False, True])
def test_a_small_batch_reads_only_its_own_groups_of_a_large_run(environment, step, planner_knows):
    make_run(environment)
    analyse()
    add(environment, [make_record(str(n), step=step, group=f"g{n // 2}", reward=0) for n in range(4000)])
    if planner_knows:
        analyse()
    before = rows_visited()
    add(environment, [make_record(f"late{n}", step=step, group=f"g{n}", reward=3) for n in range(40)])

    assert rows_visited() - before < 1500
    assert list(Rollout.objects.filter(group="g0").order_by("id").values_list("advantage", flat=True)) == [-1, -1, 2]


def test_a_step_that_another_worker_writes_later_moves_no_id(environment, tmp_path):
    first = [row("a1", step=1)]
    write(tmp_path / "worker0.jsonl", lines(*first))
    write(tmp_path / "worker1.jsonl", lines(row("b1", step=1), row("b2", step=2)))
    load(environment, tmp_path)
    write(tmp_path / "worker0.jsonl", lines(*first, row("a2", step=2)))

    jobs = [load(environment, tmp_path) for _ in range(2)]
    assert [(job.added, job.problems) for job in jobs] == [(1, []), (0, [])]
    assert {one.source_id: one.transcript().messages[1].content[0].text for one in Rollout.objects.all()} == {
        "1/0": "a1",
        "worker1.jsonl/0": "b1",
        "2/1": "b2",
        "worker0.jsonl/1": "a2",
    }
    write(tmp_path / "worker1.jsonl", lines(row("b1", step=1), row("changed", step=2)))
    assert "“2/1” and different content" in load(environment, tmp_path).problems[0]["message"]


def test_a_report_that_comes_after_its_trajectory_says_what_to_do(environment, tmp_path):
    write(tmp_path / "a-1.traj.json", lines(row(trajectory_format="mini-swe-agent-1.1")))
    assert any("remove this import first" in each for each in load(environment, tmp_path).warnings)
    write(tmp_path / "report.json", lines({"a-1": {"resolved": True}}))
    [problem] = load(environment, tmp_path).problems
    assert "remove the earlier import" in problem["message"]
    assert Rollout.objects.get().reward is None
