"""Which rows of an import are new to a run part, and under which id and group they are kept."""

from collections import defaultdict
from typing import NamedTuple

from rollouts import lookups
from rollouts.formats import Report
from rollouts.models import ImportedFile, RunPart
from rollouts.rows import Row


class Known(NamedTuple):
    digest: bytes
    reward: float | None
    environment: str
    from_this_reading: bool


def _is_same(row: Row, earlier: Known) -> bool:
    return earlier.digest == row.digest and earlier.reward in (row.record.reward, row.original_reward)


class Sieve:
    """One reading's view of one part. Call it with the part's lock held."""

    def __init__(self, part: RunPart, job_id: int, report: Report) -> None:
        self.part = part
        self.job_id = job_id
        self.report = report
        self.first_key: int | None = None  # Of the rows that this reading stored. A killed one has the same job.
        self.paths: dict[str, str] = {}
        self.taken_paths: set[str] = set()
        self.owners: dict[tuple[str, int | None], str] = {}

    def new_rows(self, rows: list[Row]) -> list[Row]:
        self._use_earlier_owners([row for row in rows if row.record.id_is_made_up and row.record.step is not None])
        self._use_earlier_paths([row for row in rows if row.record.id_has_path])
        known: dict[tuple[str, str], Known] = {}
        new, clashing = self._sift(rows, known, may_rename=True)
        if clashing:
            for row in clashing:
                row.record.id = f"{row.record.environment}/{row.record.id}"
            self.report.warn(
                "Rows of different environments have the same id. All are kept: the later ones have their "
                "environment's name in front of their id."
            )
            new += self._sift(clashing, known, may_rename=False)[0]
        return new

    def _sift(
        self, rows: list[Row], known: dict[tuple[str, str], Known], may_rename: bool
    ) -> tuple[list[Row], list[Row]]:
        known.update(self._stored(rows))
        new, clashing = [], []
        for row in rows:
            record = row.record
            earlier = known.get((record.split, record.id))
            if earlier is None:
                known[record.split, record.id] = Known(row.digest, record.reward, record.environment, True)
                new.append(row)
            elif may_rename and self._is_of_another_environment(row, earlier):
                clashing.append(row)
            else:
                self._report_repeat(row, earlier)
        return new, clashing

    def _is_of_another_environment(self, row: Row, earlier: Known) -> bool:
        name = row.record.environment
        if not name or not earlier.environment or name == earlier.environment:
            return False
        # An export names the environment by its slug, whatever the first file called it.
        is_exported = name == self.part.environment.slug and _is_same(row, earlier)
        return earlier.from_this_reading or not is_exported

    def _report_repeat(self, row: Row, earlier: Known) -> None:
        record = row.record
        if _is_same(row, earlier):
            if earlier.from_this_reading:
                self.report.warn("Some rows repeat an earlier row's id and content. Each such rollout is kept once.")
        elif earlier.digest == row.digest and record.reward_is_derived:
            self.report.warn(
                "Some rollouts keep the reward that an earlier import worked out with other weights. "
                "To give them all the same weights, choose them on the environment's Reward page."
            )
        elif earlier.reward is None and record.reward is not None and not earlier.from_this_reading:
            self.report.problem(
                record.file,
                record.line,
                f"The rollout “{record.id}” has a reward now, but was stored without one and is kept that way. To get "
                "the reward, remove the earlier import on its report's page and import again, or import into "
                "another run.",
            )
        else:
            self.report.problem(
                record.file,
                record.line,
                f"The run already has a rollout with the id “{record.id}” and different content. That one is "
                "kept. To keep both, import this one into another run.",
            )

    def _stored(self, rows: list[Row]) -> dict[tuple[str, str], Known]:
        with lookups.by_index() as cursor:
            cursor.execute(
                f"""
                SELECT stored.split, source_id, digest, file_reward, source_environment,
                    imported_by_id = %(job)s AND stored.id >= %(first)s::int8
                FROM ROWS FROM (json_array_elements_text(%(splits)s), json_array_elements_text(%(ids)s))
                    wanted (split, id), LATERAL ({lookups.BY_ID}) stored
                """,
                {
                    "splits": lookups.listed(row.record.split for row in rows),
                    "ids": lookups.listed(row.record.id for row in rows),
                    "part": self.part.pk,
                    "job": self.job_id,
                    "first": self.first_key,
                },
            )
            return {
                (split, key): Known(bytes(digest), reward, environment, bool(ours))
                for split, key, digest, reward, environment, ours in cursor.fetchall()
            }

    def keep_groups_apart(self, rows: list[Row]) -> None:
        """In a part that holds several environments' rows, task 7 of one is no sibling of task 7 of another."""
        records = [row.record for row in rows if row.record.group and row.record.environment]
        groups = list({(record.split, record.step, record.group) for record in records})
        if not groups:
            return
        with lookups.by_index() as cursor:
            cursor.execute(
                f"""
                SELECT wanted.*, member.source_environment
                FROM unnest(%(splits)s::text[], %(steps)s::int8[], %(groups)s::text[]) wanted (split, step, "group"),
                    LATERAL ({lookups.BY_GROUP} LIMIT 1) member
                """,
                dict(zip(("splits", "steps", "groups"), map(list, zip(*groups, strict=True)), strict=True))
                | {"part": self.part.pk},
            )
            owners = {(split, step, group): owner for split, step, group, owner in cursor.fetchall()}
        for record in records:
            owner = owners.setdefault((record.split, record.step, record.group), record.environment)
            if owner and owner != record.environment:
                record.group = f"{record.environment}/{record.group}"

    def _use_earlier_owners(self, rows: list[Row]) -> None:
        """A step's short ids stay with the file that had them, even if one that is read before it now has the step."""
        if steps := {row.record.step for row in rows if (row.record.split, row.record.step) not in self.owners}:
            stored = ImportedFile.objects.filter(part=self.part, step__in=steps).values_list("split", "step", "path")
            self.owners |= {(split, step): path for split, step, path in stored}
        claims = []
        for row in rows:
            record = row.record
            split, step, file = record.split, record.step, record.file
            owner = self.owners.get((split, step))
            if owner is None and not record.id_has_path:
                self.owners[split, step] = file
                claims.append(ImportedFile(part=self.part, path=file, first_digest=row.digest, split=split, step=step))
            elif owner in self.report.files:
                record.id_has_path = owner != file
                record.id = f"{file if record.id_has_path else step}/{record.row}"
        ImportedFile.objects.bulk_create(claims)

    def _use_earlier_paths(self, rows: list[Row]) -> None:
        """`dump/a.jsonl` is the `a.jsonl` of an earlier import, or the other way round, if both start alike."""
        firsts = {row.record.file: row.digest for row in reversed(rows) if row.record.file not in self.paths}
        if firsts:
            known = defaultdict(list)
            files = ImportedFile.objects.filter(part=self.part, step=None, first_digest__in=firsts.values())
            for digest, path in files.order_by("id").values_list("first_digest", "path"):
                known[bytes(digest)].append(path)
            unseen = []
            for file, digest in reversed(firsts.items()):
                alike = [
                    path
                    for path in known[digest]
                    if path not in self.taken_paths and (f"/{path}".endswith(f"/{file}") or file.endswith(f"/{path}"))
                ]
                if not alike:
                    unseen.append(ImportedFile(part=self.part, path=file, first_digest=digest))
                self.paths[file] = file if file in alike or not alike else alike[0]
                self.taken_paths.add(self.paths[file])
            ImportedFile.objects.bulk_create(unseen)
        for row in rows:
            record, file = row.record, row.record.file
            record.id = self.paths[file] + record.id.removeprefix(file)
            if record.group.startswith(f"{file}/"):
                record.group = self.paths[file] + record.group.removeprefix(file)
