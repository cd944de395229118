"""Dropping monitors' results, so that they are worked out again."""

from django.db import connection
from django.db.models import QuerySet

from rollouts.models import Rollout, RunPart
from rollouts.monitoring.ledger import SUMMARISE
from rollouts.monitoring.models import Flag, FlagSummary, Look, Monitor, Scan, Sighting, Tally


def forget(**which: object) -> None:
    for rows in (Flag.of_any_monitor, Look.objects, Sighting.objects, Scan.objects, FlagSummary.objects):
        rows.filter(**which).delete()


def let_go(part: RunPart, rollouts: QuerySet[Rollout]) -> None:
    """Before some of a locked part's rollouts are deleted. Their groups change, so the rest is scanned again."""
    forget(part=part, monitor__kind__in=Monitor.THOROUGH)
    Flag.of_any_monitor.filter(part=part, rollout__in=rollouts).delete()
    Look.objects.filter(part=part, rollout__in=rollouts).delete()
    Tally.objects.filter(part=part).delete()


def recount(part: RunPart) -> None:
    """After they were deleted."""
    part.flag_summaries.all().delete()
    rows = """
        SELECT part_id, NULL::int8, split, step, count(*), count(*) FILTER (WHERE flagged), 0
        FROM rollouts_rollout WHERE part_id = %(part)s AND flagged IS NOT NULL GROUP BY 1, 3, 4
        UNION ALL
        SELECT look.part_id, monitor_id, split, step,
            count(*) FILTER (WHERE failure = ''), count(flag.id), count(*) FILTER (WHERE failure <> '')
        FROM rollouts_look look LEFT JOIN rollouts_flag flag USING (rollout_id, monitor_id)
            JOIN rollouts_rollout ON rollouts_rollout.id = rollout_id
        WHERE look.part_id = %(part)s GROUP BY 1, 2, 3, 4
    """
    with connection.cursor() as cursor:
        cursor.execute(SUMMARISE.format(rows=rows), {"part": part.pk})
