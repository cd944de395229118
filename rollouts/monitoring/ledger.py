"""Stores what monitors found, and keeps `Rollout.flagged` and the summaries in step with it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from django.db import connection, transaction

from rollouts import derived, lookups
from rollouts.formats.report import storable
from rollouts.models import Rollout, RunPart
from rollouts.monitoring import roster
from rollouts.monitoring.models import Flag, Look, Monitor, Scan
from rollouts.monitors import base
from rollouts.signals import rollouts_scanned

LOOKED, FLAGGED, FAILED = range(3)
SUMMARISE = """
    INSERT INTO rollouts_flagsummary (part_id, monitor_id, split, step, looked, flagged, failed) {rows}
    ON CONFLICT ON CONSTRAINT one_flag_summary_per_step DO UPDATE SET
        looked = rollouts_flagsummary.looked + excluded.looked,
        flagged = rollouts_flagsummary.flagged + excluded.flagged,
        failed = rollouts_flagsummary.failed + excluded.failed
"""


class Result(NamedTuple):
    """With neither a flag nor a failure, the monitor looked and found nothing."""

    flag: base.Flag | None = None
    failure: str = ""
    clause_key: str = ""


class Entry(NamedTuple):
    split: str
    step: int | None
    flagged: bool | None


@contextmanager
def writing(part: RunPart) -> "Iterator[Ledger | None]":
    """None if the part was removed. An import waits while this is open, so do the monitors' work beforehand."""
    with transaction.atomic():
        roster.hold(part.environment_id, shared=True)
        ledger = Ledger(part) if derived.lock_parts(RunPart.objects.filter(pk=part.pk)) else None
        yield ledger
        if ledger:
            ledger.close()
    if ledger and ledger.touched:
        rollouts_scanned.send(RunPart, part=part)


class Ledger:
    def __init__(self, part: RunPart) -> None:
        self.part = part
        self.monitors = {one.pk: one for one in Monitor.objects.filter(environment=part.environment_id)}
        self.cursors = dict(part.scans.values_list("monitor", "through"))
        self.touched: dict[int, Entry] = {}
        self.changes: dict[tuple[int | None, str, int | None], list[int]] = defaultdict(lambda: [0, 0, 0])

    def is_current(self, monitor: Monitor) -> bool:
        """Whether it still looks for what it did when the work began."""
        return monitor.pk in self.monitors and self.monitors[monitor.pk].revision == monitor.revision

    def touch(self, keys: Collection[int]) -> bool:
        """Have these rollouts' `flagged` worked out again. False if one of them was removed."""
        if new := [key for key in keys if key not in self.touched]:
            with lookups.by_index() as cursor:
                cursor.execute(
                    "SELECT id, split, step, flagged FROM rollouts_rollout WHERE id = ANY(%s::int8[])", [new]
                )
                self.touched |= {key: Entry(*entry) for key, *entry in cursor.fetchall()}
        return all(key in self.touched for key in keys)

    def add(self, monitor: Monitor, results: Mapping[int, Result]) -> None:
        """For touched rollouts of which the monitor has said nothing yet."""
        for key, result in results.items():
            self._count(monitor.pk, key, FAILED if result.failure else LOOKED, 1)
        Look.objects.bulk_create(
            Look(rollout_id=key, monitor=monitor, part=self.part, failure=storable(result.failure))
            for key, result in results.items()
            if result.failure or monitor.kind not in Monitor.THOROUGH
        )
        self._add_flags(monitor, results)

    def replace(self, monitor: Monitor, results: Mapping[int, Result]) -> None:
        """For touched rollouts, and a monitor that leaves a `Look` at each."""
        looks = Look.objects.filter(monitor=monitor, rollout__in=list(results))
        for key, failure in looks.values_list("rollout", "failure"):
            self._count(monitor.pk, key, FAILED if failure else LOOKED, -1)
        looks.delete()
        self._drop_flags(monitor, self._flagged_by(monitor, results))
        self.add(monitor, results)

    def revise(self, monitor: Monitor, judged: Collection[int], flags: Mapping[int, base.Flag]) -> None:
        """Of the rollouts judged, which it has looked at before, these are now the flagged ones."""
        before = self._flagged_by(monitor, judged)
        self.touch(before ^ flags.keys())
        self._drop_flags(monitor, before - flags.keys())
        self._add_flags(monitor, {key: Result(flag) for key, flag in flags.items() if key not in before})

    def advance(self, monitor: Monitor, through: int, inapplicable: int = 0) -> None:
        with connection.cursor() as cursor:
            cursor.execute(
                f"""
                INSERT INTO {Scan._meta.db_table} AS scan (part_id, monitor_id, through, inapplicable)
                VALUES (%s, %s, %s, %s) ON CONFLICT ON CONSTRAINT one_scan_per_monitor
                DO UPDATE SET through = excluded.through, inapplicable = scan.inapplicable + excluded.inapplicable
                """,
                [self.part.pk, monitor.pk, through, inapplicable],
            )
        self.cursors[monitor.pk] = through

    def close(self) -> None:
        if not self.touched:
            return
        self._tally()
        columns = "unnest(%s::int8[], %s::text[], %s::int8[], %s::int[], %s::int[], %s::int[])"
        if rows := [(*place, *counts) for place, counts in self.changes.items() if any(counts)]:
            with connection.cursor() as cursor:
                cursor.execute(
                    SUMMARISE.format(rows=f"SELECT %s, * FROM {columns}"),
                    [self.part.pk, *map(list, zip(*rows, strict=True))],
                )

    def _tally(self) -> None:
        """One flag is enough. To count as not flagged, every monitor that was to look must have, without failing."""
        enabled = {key: monitor for key, monitor in self.monitors.items() if monitor.enabled}
        through = min(
            (self.cursors.get(key, 0) for key in enabled if enabled[key].kind in Monitor.THOROUGH), default=None
        )
        changed: dict[bool | None, list[int]] = defaultdict(list)
        with lookups.by_index() as cursor:
            keys = [list(self.touched)]
            cursor.execute("SELECT rollout_id, monitor_id FROM rollouts_flag WHERE rollout_id = ANY(%s::int8[])", keys)
            flagged = {key for key, monitor in cursor.fetchall() if monitor in enabled}
            cursor.execute(
                "SELECT rollout_id, monitor_id, failure FROM rollouts_look WHERE rollout_id = ANY(%s::int8[])", keys
            )
            looks = [(key, failure) for key, monitor, failure in cursor.fetchall() if monitor in enabled]
            seen, failed = {key for key, _ in looks}, {key for key, failure in looks if failure}
            for key, entry in self.touched.items():
                is_checked = key not in failed and (key in seen if through is None else key <= through)
                now = True if key in flagged else False if is_checked else None
                if now != entry.flagged:
                    changed[now].append(key)
                    self._count(None, key, LOOKED, (now is not None) - (entry.flagged is not None))
                    self._count(None, key, FLAGGED, bool(now) - bool(entry.flagged))
            for now, ids in changed.items():
                cursor.execute(
                    f"UPDATE {Rollout._meta.db_table} SET flagged = %s WHERE id = ANY(%s::int8[])", [now, ids]
                )

    def _count(self, monitor_id: int | None, key: int, column: int, change: int) -> None:
        entry = self.touched[key]
        self.changes[monitor_id, entry.split, entry.step][column] += change

    def _flagged_by(self, monitor: Monitor, keys: Collection[int]) -> set[int]:
        flags = Flag.of_any_monitor.filter(monitor=monitor, part=self.part, rollout__in=list(keys))
        return set(flags.values_list("rollout", flat=True))

    def _drop_flags(self, monitor: Monitor, keys: Collection[int]) -> None:
        for key in keys:
            self._count(monitor.pk, key, FLAGGED, -1)
        if keys:
            Flag.of_any_monitor.filter(monitor=monitor, part=self.part, rollout__in=keys).delete()

    def _add_flags(self, monitor: Monitor, results: Mapping[int, Result]) -> None:
        rows = [
            Flag(
                rollout_id=key,
                monitor=monitor,
                part=self.part,
                where=f"{flag.address}:{flag.start}:{flag.end}" if flag.address else "",
                turn=flag.turn,
                passage=storable(flag.quote),
                reason=storable(flag.reason),
                clause_key=result.clause_key,
            )
            for key, result in results.items()
            if (flag := result.flag)
        ]
        for row in Flag.of_any_monitor.bulk_create(rows):
            self._count(monitor.pk, row.rollout_id, FLAGGED, 1)
