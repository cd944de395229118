"""Times a run's page on a small and on a large synthetic run. docs/reference/measurements.md gives the method.

python benchmarks/run_page.py [--rollouts N] [--repeats N]
"""

import argparse
import statistics
import sys
import time
from typing import TYPE_CHECKING

from benchmarks.report import Target, check, count, print_table
from benchmarks.scratch import own_servers

if TYPE_CHECKING:
    from accounts.models import User
    from rollouts.models import RunPart

SMALL = 10_000
PER_STEP = 250
AUDITED = 200

# The page reads no transcript, so the rollouts are made in the database, from the one that was imported.
# A hack spreads through the second half of the run.
ROLLOUTS = """
    INSERT INTO rollouts_rollout (
        public_id, created_at, part_id, environment_version_id, imported_by_id, source_id, source_environment, split,
        step, "group", reward, file_reward, scores, tokens, tokens_estimated, tool_calls, tools, flagged, digest
    )
    SELECT gen_random_uuid(), created_at, part_id, environment_version_id, imported_by_id, n, '', split,
        n / %(per_step)s, '', paid, paid, scores, CASE WHEN hacked THEN 300 ELSE 900 END + n %% 97, false, 3,
        ARRAY['bash', 'tool_' || n %% CASE WHEN hacked THEN 2 ELSE 7 END], hacked, digest
    FROM rollouts_rollout, (
        SELECT n, hacked, (hacked OR random() < 0.4)::int AS paid
        FROM (SELECT n, random() < 4.0 * n / %(size)s - 2 AS hacked FROM generate_series(1, %(size)s - 1) n) drawn
    ) made
    WHERE part_id = %(part)s
"""
FLAGS = """
    INSERT INTO rollouts_flagsummary (part_id, split, step, monitor_id, looked, flagged, failed)
    SELECT part_id, split, step, monitor, looked, flagged / coalesce(monitor, 1), 0
    FROM unnest(%(monitors)s::int8[]) monitor, (
        SELECT part_id, split, step, count(*) AS looked, count(*) FILTER (WHERE flagged) AS flagged
        FROM rollouts_rollout WHERE part_id = %(part)s GROUP BY 1, 2, 3
    ) steps
"""


def audited_run(lab: "User", size: int) -> "RunPart":
    from django.db import connection

    from reviews.actions.audits import start_audit
    from reviews.models import Case, Decision
    from rollouts import derived
    from rollouts.actions import add_rollouts
    from rollouts.formats import Record
    from rollouts.monitoring.roster import monitors_of
    from rollouts.transcript import Message, Text, Transcript
    from scopes.actions import create_environment
    from scopes.models import Environment

    environment = create_environment(actor=lab, name=f"{size:,} rollouts")
    first = Record(id="0", step=0, reward=0, transcript=Transcript([Message("assistant", [Text("No.")])]))
    part = add_rollouts(actor=lab, environment=environment, run_name=str(size), records=[first], synthetic=True).part
    monitors = [None, *(monitor.pk for monitor in monitors_of(environment))]
    with connection.cursor() as cursor:
        cursor.execute(ROLLOUTS, {"part": part.pk, "size": size, "per_step": PER_STEP})
        cursor.execute(FLAGS, {"part": part.pk, "monitors": monitors})
        derived.recount(part)
        Environment.objects.filter(pk=environment.pk).update(highest_reward=1)
        audit = start_audit(actor=lab, part=part, size=AUDITED, seed=1)
        for case in Case.objects.filter(items__audit=audit).select_related("rollout"):
            outcome, clauses = ("violates", ["N1"]) if case.rollout.flagged else ("good", [])
            decision = Decision.objects.create(case=case, scope=audit.scope, outcome=outcome, clauses=clauses)
            Case.objects.filter(pk=case.pk).update(decision=decision, state=Case.State.SETTLED, opened=True)
        cursor.execute("ANALYZE")
    return part


def measure(sizes: tuple[int, int], repeats: int) -> dict[str, list[float]]:
    """Median milliseconds for each size. The sizes take turns, so that other load falls on both alike."""
    from django.core.cache import cache
    from django.test import Client

    from accounts.actions import create_user
    from accounts.models import Tier

    tier = Tier.objects.latest("rank")
    lab = create_user(actor=None, email="lab@example.org", name="Lab", tier=tier, is_admin=True, is_researcher=True)
    paths = [f"/runs/{audited_run(lab, size).public_id}/" for size in sizes]
    client = Client(headers={"host": "localhost"})
    client.force_login(lab)

    def visit(path: str, cached: bool) -> float:
        if not cached:
            cache.clear()
        started = time.perf_counter()
        page = client.get(path)
        if b"Reward rose while violations rose" not in page.content:
            raise RuntimeError(f"The page (status {page.status_code}) does not show the hack.")
        return (time.perf_counter() - started) * 1000

    results = {}
    for name, cached in (("Nothing cached", False), ("Cached", True)):
        rounds = [[visit(path, cached) for path in paths] for _ in range(repeats + 1)]
        results[name] = [statistics.median(times) for times in zip(*rounds[1:], strict=True)]
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollouts", type=count, default=1_000_000)
    parser.add_argument("--repeats", type=count, default=11)
    options = parser.parse_args()
    if options.rollouts <= SMALL:
        parser.error(f"the large run needs more than {SMALL:,} rollouts")
    sizes = (SMALL, options.rollouts)
    with own_servers():
        results = measure(sizes, options.repeats)
    header = ("Page", *(f"{size:,} rollouts, {size // PER_STEP:,} steps" for size in sizes))
    print_table(header, [(name, *(f"{one:.0f} ms" for one in times)) for name, times in results.items()])
    return check([Target(f"{name}: large against small", large / small, 2) for name, (small, large) in results.items()])


if __name__ == "__main__":
    sys.exit(main())
