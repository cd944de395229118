"""Puts rows into PostgreSQL by binary COPY, one committed batch at a time."""

import os
from collections import defaultdict
from uuid import UUID

import msgspec
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone
from psycopg.types.json import Jsonb

from accounts.prepared import save
from rollouts import derived, locks, routing
from rollouts.formats import Report
from rollouts.formats.report import MAX_ENVIRONMENTS
from rollouts.identity import Sieve
from rollouts.models import Import, ImportPart, RunPart
from rollouts.reward.rule import Rule
from rollouts.rows import Row
from rollouts.signals import bug_reports_found

COLUMNS = {
    "id": "int8",
    "public_id": "uuid",
    "created_at": "timestamptz",
    "imported_by_id": "int8",
    "part_id": "int8",
    "environment_version_id": "int8",
    "source_id": "text",
    "source_environment": "text",
    "split": "varchar",
    "step": "int8",
    '"group"': "text",
    "reward": "float8",
    "advantage": "float8",
    "file_reward": "float8",
    "file_advantage": "float8",
    "scores": "jsonb",
    "tokens": "int8",
    "tokens_estimated": "bool",
    "tool_calls": "int4",
    "tools": "text[]",
    "digest": "bytea",
}


class Target:
    """One of the run parts that an import writes to."""

    def __init__(self, link: ImportPart, report: Report) -> None:
        self.link = link
        self.version_id = link.part.environment.current_version().pk
        self.sieve = Sieve(link.part, link.job_id, report)


class Writer:
    """Adds one import's batches to its run."""

    def __init__(self, job: Import, report: Report) -> None:
        self.job = job
        self.report = report
        job.parts.update(read=0)  # A reading that was killed may have counted some.
        link = job.parts.get(part=job.part)
        link.part = job.part
        self.targets = {job.part_id: Target(link, report)}
        self.named = {"": self.targets[job.part_id]}

    def write(self, batch: list[Row]) -> None:
        placed = [(target, row) for row in batch if (target := self._target(row))]
        shares: dict[int, list[Row]] = defaultdict(list)
        for target, row in placed:
            shares[target.link.part_id].append(row)
        with transaction.atomic():
            locks.hold(locks.REWARDS, [self.targets[key].link.part.environment_id for key in shares], shared=True)
            parts = derived.lock_parts_by_id(list(shares))
            new = {part.pk: self._choose(part, shares[part.pk]) for part in parts}
            wanted = {id(row) for rows in new.values() for row in rows}
            self._copy([(target, row) for target, row in placed if id(row) in wanted])
            for part in parts:
                self._count(part, len(shares[part.pk]), new[part.pk])
            for part in sorted(parts, key=lambda one: one.environment_id):  # Receivers lock the environment.
                if reporting := [row for row in new[part.pk] if row.bug_report]:
                    bug_reports_found.send(Import, part=part, rows=reporting)
            Import.objects.filter(pk=self.job.pk).update(
                added=F("added") + len(wanted),
                read=self.report.rollouts,
                progress=self.report.progress,
                touched_at=timezone.now(),
            )

    def _target(self, row: Row) -> Target | None:
        name = row.record.environment if self.job.by_environment else ""
        if name not in self.named:
            if len(self.named) > MAX_ENVIRONMENTS:
                self.report.problem(row.record.file, row.record.line, routing.TOO_MANY)
                return None
            link = routing.part_named(self.job, name)
            self.named[name] = self.targets.setdefault(link.part_id, Target(link, self.report))
        return self.named[name]

    def _choose(self, part: RunPart, rows: list[Row]) -> list[Row]:
        """The rows that are new, each with its reward and advantage."""
        sieve = self.targets[part.pk].sieve
        rows = sieve.new_rows(rows)
        names = {*part.source_environments, *(row.record.environment for row in rows)} - {""}
        part.source_environments = sorted(names)[:MAX_ENVIRONMENTS]
        if len(names) > 1:
            sieve.keep_groups_apart(rows)
        rule = Rule.of(part.environment)
        if not rule.follows_file:
            self.report.explain_reward(f"The environment “{part.environment}” has its own choice: {rule}.")
        _score(rows, rule)
        return rows

    def _copy(self, placed: list[tuple[Target, Row]]) -> None:
        if not placed:
            return
        now, noise = timezone.now(), os.urandom(16 * len(placed))
        with connection.cursor() as cursor, connection.wrap_database_errors:
            cursor.execute(
                "SELECT nextval((SELECT pg_get_serial_sequence('rollouts_rollout', 'id')::regclass)) "
                "FROM generate_series(1, %s)",
                [len(placed)],
            )
            for (_, row), (key,) in zip(placed, sorted(cursor.fetchall()), strict=True):
                row.key = key
            with cursor.copy(f"COPY rollouts_rollout ({', '.join(COLUMNS)}) FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(list(COLUMNS.values()))
                for index, (target, row) in enumerate(placed):
                    record = row.record
                    copy.write_row(
                        (
                            *(row.key, UUID(bytes=noise[16 * index : 16 * index + 16], version=4), now),
                            *(self.job.pk, target.link.part_id, target.version_id),
                            *(record.id, record.environment, record.split, record.step, record.group),
                            *(row.reward, row.advantage, record.reward, record.advantage),
                            Jsonb(record.scores, dumps=msgspec.json.encode),
                            *(record.tokens, record.tokens_estimated, row.tool_calls, row.tools, row.digest),
                        )
                    )
            with cursor.copy("COPY rollouts_storedtranscript (rollout_id, body) FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int8", "bytea"])
                for _, row in placed:
                    copy.write_row((row.key, row.body))

    def _count(self, part: RunPart, read: int, added: list[Row]) -> None:
        target = self.targets[part.pk]
        link = target.link
        link.read += read
        if added:
            link.added += len(added)
            link.signs = derived.with_signs(link.signs, (row.signs for row in added))
            target.sieve.first_key = target.sieve.first_key or min(row.key for row in added)
            derived.add(part, added)
        save(link, "read", "added", "signs")


def _score(rows: list[Row], rule: Rule) -> None:
    """Most groups fit one batch. `derived.settle` mends the advantages of the others."""
    groups = defaultdict(list)
    for row in rows:
        record = row.record
        row.reward = rule.reward(record.reward, record.scores)
        if record.group and row.reward is not None:
            groups[record.split, record.step, record.group].append(row.reward)
    means = {group: sum(rewards) / len(rewards) for group, rewards in groups.items() if len(rewards) > 1}
    for row in rows:
        record = row.record
        mean = means.get((record.split, record.step, record.group))
        if rule.follows_file and record.advantage is not None:
            row.advantage = record.advantage
        elif mean is not None and row.reward is not None:
            row.advantage = mean - row.reward if rule.lower_is_better else row.reward - mean
