"""Puts records into PostgreSQL by binary COPY, one committed batch at a time."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
import zstandard
from django.db import connection, transaction
from django.db.models import F, Q
from django.db.models.functions import Greatest, Least
from django.utils import timezone
from psycopg.types.json import Jsonb

from rollouts.formats import Record, Report
from rollouts.formats.report import storable
from rollouts.models import Import, ImportedFile, RunPart
from scopes.models import Environment

BATCH_ROWS = 2000
BATCH_BYTES = 24 * 1024 * 1024

COLUMNS = {
    "id": "int8",
    "public_id": "uuid",
    "created_at": "timestamptz",
    "part_id": "int8",
    "environment_version_id": "int8",
    "imported_by_id": "int8",
    "source_id": "text",
    "split": "varchar",
    "step": "int8",
    '"group"': "text",
    "reward": "float8",
    "advantage": "float8",
    "file_reward": "float8",
    "file_advantage": "float8",
    "source_environment": "text",
    "tokens_estimated": "bool",
    "scores": "jsonb",
    "tokens": "int8",
    "tool_calls": "int4",
    "tools": "text[]",
    "digest": "bytea",
}


class Row(NamedTuple):
    record: Record
    body: bytes
    digest: bytes


def batches(records: Iterable[Record]) -> Iterator[list[Row]]:
    compressor = zstandard.ZstdCompressor(level=1)
    batch: list[Row] = []
    size = 0
    for record in records:
        text = msgspec.json.encode(record.transcript)
        digest = hashlib.sha256(text)
        digest.update(msgspec.json.encode([record.step, record.scores], order="sorted"))
        batch.append(Row(record, compressor.compress(text), digest.digest()[:16]))
        size += len(text)
        if len(batch) >= BATCH_ROWS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Writer:
    """Adds one import's batches to one run part."""

    def __init__(self, job: Import, part: RunPart, report: Report) -> None:
        self.job = job
        self.part = part
        self.report = report
        self.version_id = part.environment.current_version().pk
        self.paths: dict[str, str] = {}
        self.taken_paths: set[str] = set()

    @transaction.atomic
    def write(self, batch: list[Row]) -> None:
        self._lock()
        for row in batch:
            if row.record.id_has_path:
                self._use_earlier_path(row)
        rows = self._new(batch)
        if rows:
            self._copy(rows)
            self._summarise([row.record for row in rows])
            Import.objects.filter(pk=self.job.pk).update(added=F("added") + len(rows))

    @transaction.atomic
    def finish(self) -> None:
        """Mend the advantages of groups that arrived in pieces, in this import or in one that was killed."""
        self._lock()
        with connection.cursor() as cursor:
            cursor.execute(
                """
                UPDATE rollouts_rollout SET advantage = worked_out.advantage
                FROM (
                    SELECT id, advantage AS stored, file_advantage, count(*) OVER siblings AS size,
                        reward - avg(reward) OVER siblings AS advantage
                    FROM rollouts_rollout WHERE part_id = %s AND "group" <> '' AND reward IS NOT NULL
                    WINDOW siblings AS (PARTITION BY split, step, "group" COLLATE "C")
                ) worked_out
                WHERE rollouts_rollout.id = worked_out.id AND size > 1 AND worked_out.file_advantage IS NULL
                    AND (stored IS NULL OR abs(stored - worked_out.advantage) > 1e-9)
                """,
                [self.part.pk],
            )

    def _lock(self) -> None:
        RunPart.objects.select_for_update(no_key=True).get(pk=self.part.pk)

    def _use_earlier_path(self, row: Row) -> None:
        """`dump/a.jsonl` is the `a.jsonl` of an earlier import, or the other way round, if both start alike."""
        record, file = row.record, row.record.file
        if file not in self.paths:
            known = ImportedFile.objects.filter(part=self.part, first_digest=row.digest).values_list("path", flat=True)
            alike = [
                path
                for path in known
                if path not in self.taken_paths and (f"/{path}".endswith(f"/{file}") or file.endswith(f"/{path}"))
            ]
            if not alike:
                ImportedFile.objects.create(part=self.part, path=file, first_digest=row.digest)
            self.paths[file] = file if file in alike or not alike else alike[0]
            self.taken_paths.add(self.paths[file])
        record.id = self.paths[file] + record.id.removeprefix(file)
        if record.group.startswith(f"{file}/"):
            record.group = self.paths[file] + record.group.removeprefix(file)

    def _new(self, batch: list[Row]) -> list[Row]:
        with connection.cursor() as cursor:
            # The planner takes a new part to be empty, and would scan all of it for each id. Asking for an order
            # that only the unique index gives leaves it one plan: a probe per id.
            cursor.execute("SET LOCAL enable_sort TO off")
            cursor.execute(
                """
                SELECT stored.* FROM unnest(%s::text[], %s::text[]) wanted (split, id), LATERAL (
                    SELECT split, source_id, digest, reward FROM rollouts_rollout
                    WHERE part_id = %s AND split = wanted.split AND source_id BETWEEN wanted.id AND wanted.id
                    ORDER BY source_id LIMIT 1
                ) stored
                """,
                [[row.record.split for row in batch], [row.record.id for row in batch], self.part.pk],
            )
            known = {(split, key): (bytes(digest), reward) for split, key, digest, reward in cursor.fetchall()}
            cursor.execute("SET LOCAL enable_sort TO DEFAULT")
        new = []
        for row in batch:
            record = row.record
            earlier = known.get((record.split, record.id))
            if earlier is None:
                known[record.split, record.id] = (row.digest, record.reward)
                new.append(row)
            elif earlier[0] == row.digest and earlier[1] != record.reward and record.reward_is_derived:
                self.report.warn(
                    "Some rollouts keep the reward that an earlier import worked out with other weights. "
                    "To give them all the same weights, import into a new run."
                )
            elif earlier != (row.digest, record.reward):
                self.report.problem(
                    record.file,
                    record.line,
                    f"The run already has a rollout with the id “{record.id}” and different content. That one is "
                    "kept. To keep both, import this one into another run.",
                )
        return new

    def _copy(self, rows: list[Row]) -> None:
        advantages = _advantages([row.record for row in rows])
        origin = (timezone.now(), self.part.pk, self.version_id, self.job.pk)
        with connection.cursor() as cursor, connection.wrap_database_errors:
            cursor.execute(
                "SELECT nextval((SELECT pg_get_serial_sequence('rollouts_rollout', 'id')::regclass)) "
                "FROM generate_series(1, %s)",
                [len(rows)],
            )
            keys = sorted(key for (key,) in cursor.fetchall())
            with cursor.copy(f"COPY rollouts_rollout ({', '.join(COLUMNS)}) FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(list(COLUMNS.values()))
                for key, (record, _, digest), advantage in zip(keys, rows, advantages, strict=True):
                    tools = [call.name for message in record.transcript.messages for call in message.tool_calls]
                    copy.write_row(
                        (
                            *(key, uuid.uuid4(), *origin),
                            *(record.id, record.split, record.step, record.group),
                            *(record.reward, advantage, record.reward, record.advantage),
                            *(storable(record.environment), record.tokens_estimated),
                            Jsonb(record.scores, dumps=msgspec.json.encode),
                            *(record.tokens, len(tools), sorted(map(storable, set(tools))), digest),
                        )
                    )
            with cursor.copy("COPY rollouts_storedtranscript (rollout_id, body) FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int8", "bytea"])
                for key, row in zip(keys, rows, strict=True):
                    copy.write_row((key, row.body))

    def _summarise(self, records: list[Record]) -> None:
        with connection.cursor() as cursor:
            cursor.execute(
                """
                INSERT INTO rollouts_stepsummary (part_id, split, step, rollouts, scored, reward_sum)
                SELECT %s, split, step, count(*), count(reward), coalesce(sum(reward), 0)
                FROM unnest(%s::text[], %s::int8[], %s::float8[]) batch (split, step, reward) GROUP BY split, step
                ON CONFLICT ON CONSTRAINT one_summary_per_step DO UPDATE SET
                    rollouts = rollouts_stepsummary.rollouts + excluded.rollouts,
                    scored = rollouts_stepsummary.scored + excluded.scored,
                    reward_sum = rollouts_stepsummary.reward_sum + excluded.reward_sum
                """,
                [
                    self.part.pk,
                    [record.split for record in records],
                    [record.step for record in records],
                    [None if record.reward is None else float(record.reward) for record in records],
                ],
            )
        if rewards := [float(record.reward) for record in records if record.reward is not None]:
            low, high = min(rewards), max(rewards)
            widened = Q(lowest_reward=None) | Q(lowest_reward__gt=low) | Q(highest_reward__lt=high)
            Environment.objects.filter(widened, pk=self.part.environment_id).update(
                lowest_reward=Least("lowest_reward", low), highest_reward=Greatest("highest_reward", high)
            )


def _advantages(records: list[Record]) -> list[float | None]:
    """The file's, or else the reward less the group's mean. Most groups fit one batch, and need no update later."""
    rewards = defaultdict(list)
    for record in records:
        if record.group and record.reward is not None:
            rewards[record.split, record.step, record.group].append(record.reward)
    means = {group: sum(values) / len(values) for group, values in rewards.items() if len(values) > 1}
    advantages = []
    for record in records:
        mean = means.get((record.split, record.step, record.group))
        derived = None if mean is None or record.reward is None else record.reward - mean
        advantages.append(derived if record.advantage is None else record.advantage)
    return advantages
