import json
import os
import subprocess
import sys
import time

from django.db import connection, transaction

from auditplatform.local.environment import IMPORT_ROOT, database_url, with_database
from rollouts.actions import import_path
from rollouts.models import Import, Rollout, RunPart, StoredTranscript
from rollouts.rows import BATCH_ROWS
from rollouts.tasks import read_upload
from tests.cast import make_environment
from tests.rollouts.files import lines, row, write

COUNT = 2 * BATCH_ROWS + 100


def state(run_name):
    part = RunPart.objects.get(run__name=run_name)
    return (
        list(part.rollouts.order_by("id").values_list("source_id", "step", "reward", "advantage", "digest")),
        set(part.step_summaries.values_list("step", "rollouts", "scored", "reward_sum")),
        (part.score_ranges, part.signs, part.unsettled_from),
    )


def wait_until_blocked(process):
    with connection.cursor() as cursor:
        for _ in range(2400):
            cursor.execute("SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            if cursor.rowcount or process.poll() is not None:
                break
            time.sleep(0.05)
        assert cursor.rowcount and process.poll() is None


def test_a_command_killed_inside_a_batch_is_finished_by_the_next(transactional_db, tmp_path):
    # Every group has members in every batch. Only the second batch starts step 1.
    rows = [row(step=n // BATCH_ROWS % 2, group=n % 50, reward=n % 8, scores={"n": n}) for n in range(COUNT)]
    path = write(tmp_path / "dump.jsonl", lines(*rows))
    environment = make_environment()
    import_path(actor=None, environment=environment, run_name="whole", path=path)
    part = import_path(actor=None, environment=environment, run_name="cut", path=write(tmp_path / "none", "")).part
    command = [sys.executable, "manage.py", "import_rollouts", str(path), "--json"]
    command += ["--environment", environment.slug, "--run", "cut"]
    url = with_database(database_url(), connection.settings_dict["NAME"])
    options = {"env": os.environ | {"DATABASE_URL": url}, "cwd": IMPORT_ROOT, "stdout": subprocess.PIPE}

    # An uncommitted summary of step 1 holds the command up with its second batch copied, but not committed.
    with transaction.atomic():
        part.step_summaries.create(split="training", step=1, rollouts=0, scored=0, reward_sum=0)
        with subprocess.Popen(command, **options) as process:
            try:
                wait_until_blocked(process)
            finally:
                process.kill()
        transaction.set_rollback(True)
    assert part.rollouts.count() == BATCH_ROWS

    report = json.loads(subprocess.run(command, check=True, **options).stdout)

    assert (report["rollouts"], report["added"], report["problems"]) == (COUNT, COUNT - BATCH_ROWS, [])
    assert state("cut") == state("whole")
    assert Rollout.objects.count() == StoredTranscript.objects.count() == 2 * COUNT
    killed = Import.objects.get(state="running")
    read_upload(killed.pk)
    killed.refresh_from_db()
    assert (killed.state, killed.added) == ("failed", BATCH_ROWS)
