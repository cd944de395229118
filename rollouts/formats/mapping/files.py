"""Which of an import's files are tables of rollouts, and their reading."""

import contextlib
import itertools
import posixpath
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from rollouts.formats import values
from rollouts.formats.mapping import paths
from rollouts.formats.mapping.guess import Layout, lay_out
from rollouts.formats.mapping.records import Converter, Sample
from rollouts.formats.mapping.targets import TRANSCRIPT, Mapping
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File, Source
from rollouts.formats.tabular import Table, open_table, plain

SAMPLE_ROWS = 100
SAMPLE_BYTES = 4_000_000
# In a folder, the only files that are opened as tables. A lone file is told by its content.
ENDINGS = re.compile(r"\.(csv|tsv|tab|txt|xls[xm]|parquet|pq|json|jsonl|ndjson)(\.(gz|zstd?|bz2|xz))?$", re.IGNORECASE)
SEEN = "mapped paths"
HOW_TO_MAP = (
    "Say which hold the rollout: --messages-field NAME, or --prompt-field NAME and --response-field NAME, "
    "and --reward-field NAME."
)


class Unmapped(Unreadable):
    """The file is sound, but holds something other than rollouts."""


@dataclass
class Mapped:
    """A file that will be read through a mapping."""

    kind: str
    layout: Layout
    mapping: Mapping

    def read(self, file: File) -> Iterator[Record]:
        report = file.source.report
        table = open_table(file, self.mapping.expected_names(), self.mapping.table)
        if table is None:
            raise Unreadable("This file changed while it was being read. Import it again.")
        rows = table.rows()
        first, sample = _start(file, table, rows)
        converter = Converter(sample, self.layout, self.mapping, report)
        if table.part and not self.mapping.table:
            report.explain_mapping(f"Guessed: the rows are in “{table.part}”.")
            if others := [f"“{part}”" for part in table.parts if part != table.part]:
                report.warn(f"Only “{table.part}” was read, not {', '.join(others[:10])}. Choose with --table.")
        yield from values.convert(file, itertools.chain(first, _until_damaged(rows)), converter.record)
        seen = file.source.memo.setdefault(SEEN, set())
        seen |= set(self.mapping.paths) - set(converter.absent)
        for warning in table.warnings:
            report.warn(warning)
        if table.kind == "xlsx" and "reward" in self.layout.fields and not converter.scored:
            report.warn("The reward's column is empty. If it holds formulas, open the workbook and save it again.")


def never_seen(source: Source, mapping: Mapping) -> list[str]:
    """Once the files are read: the given paths that no row had."""
    return [path for path in mapping.paths if path not in source.memo.get(SEEN, mapping.paths)]


def sample_of(file: File, mapping: Mapping) -> tuple[Table, Sample] | None:
    """Nothing if the file holds no table. If it holds one with no good row, the first fault is raised."""
    table = open_table(file, mapping.expected_names(), mapping.table)
    if table is None:
        return None
    with contextlib.closing(_until_damaged(table.rows())) as rows:
        first, sample = _start(file, table, rows)
    faults = [Unreadable(str(row), line) for line, row in first if isinstance(row, Unreadable)]
    if faults and not sample.rows:
        raise faults[0]
    return table, sample


def _start(file: File, table: Table, rows: Iterator[tuple[int, object]]) -> tuple[list[tuple[int, object]], Sample]:
    first: list[tuple[int, object]] = []
    size = 0
    for line, row in itertools.islice(_until_damaged(rows), SAMPLE_ROWS):
        first.append((line, row))
        if (size := size + (len(values.text(row)) if file.size > SAMPLE_BYTES else 0)) > SAMPLE_BYTES:
            break
    objects = [row for _, row in first if isinstance(row, dict)]
    return first, Sample(file.path, table.kind, objects, table.part, table.semicolons)


def _until_damaged(rows: Iterator[tuple[int, object]]) -> Generator[tuple[int, object], None, None]:
    """Damage that ends a file comes as its last row, so that the rows before it are kept."""
    line = 0
    try:
        for line, row in rows:  # Not `yield from`, which would close the rows along with this.
            yield line, row
    except Unreadable as error:
        yield error.line or line + 1, error


def choose(files: list[File], mapping: Mapping, is_alone: bool) -> tuple[dict[File, Mapped], dict[File, Unreadable]]:
    """The files to map, and why each of the other tables cannot be.

    A folder also holds data sets, metrics and settings. So where some tables have rewards, the others are read only
    if their transcripts are in the same fields.
    """
    fitting: dict[File, Mapped] = {}
    faults: dict[File, Unreadable] = {}
    earlier = None
    for file in files:
        try:
            if (is_alone or ENDINGS.search(file.path)) and (found := sample_of(file, mapping)):
                sample = found[1]
                layout = lay_out(sample.rows, mapping, earlier)
                layout = earlier if earlier == layout else layout  # One object for a folder of a million files.
                if fault := why_not(sample, layout, mapping):
                    # With its transcript in place it was surely meant, so the rest is a fault worth telling.
                    meant = layout.has_transcript and not set(layout.absent) & set(map(mapping.fields.get, TRANSCRIPT))
                    raise Unreadable(fault) if meant else Unmapped(fault)
                fitting[file], earlier = Mapped(sample.kind, layout, mapping), layout
        except Unreadable as error:
            faults[file] = error.with_traceback(None)
        except OSError as error:
            faults[file] = Unreadable(f"This file cannot be opened: {error.strerror}.")
    if is_alone or mapping.names_transcript:
        return fitting, faults
    scored = {_shape(each.layout) for each in fitting.values() if "reward" in each.layout.fields}
    shapes = scored or {_shape(each.layout) for each in fitting.values() if _is_surely_rollouts(each.layout)}
    for file in [file for file, each in fitting.items() if _shape(each.layout) not in shapes]:
        del fitting[file]
        faults[file] = Unmapped("This table has text but no reward. If it holds rollouts, import it by itself.")
    return fitting, faults


def why_not(sample: Sample, layout: Layout, mapping: Mapping) -> str:
    if not sample.rows:
        return "This table has no rows of named fields."
    # Rows of JSON need not all have the same fields, so there only the transcript is a must.
    needed = list(map(mapping.fields.get, TRANSCRIPT)) if sample.kind in ("json", "jsonl") else layout.absent
    absent = [path for path in layout.absent if path in needed]
    if not absent and layout.has_transcript:
        return ""
    names = [paths.dotted(keys) for keys in paths.fields_of(sample.rows)]
    listed = ", ".join(f"“{name[:60]}”" for name in names[:40]) + f" and {len(names) - 40} more" * (len(names) > 40)
    if absent:
        return f"There is no field “{absent[0]}” here. The fields are: {listed}."
    return f"No field here is known as the messages or the response. The fields are: {listed}. {HOW_TO_MAP}"


def _shape(layout: Layout) -> tuple[object, ...]:
    return tuple(plain(paths.dotted(layout.fields.get(target, ()))) for target in TRANSCRIPT)


def _is_surely_rollouts(layout: Layout) -> bool:
    """With no reward to go by. Questions with answers are a data set, and an `output` may be a setting."""
    if "messages" in layout.fields:
        return not layout.is_plain_text
    return "prompt" in layout.fields and plain(layout.fields["response"][-1]) != "answer"


def series(file: File) -> str:
    """The same for files that one writer numbered, so that a damaged one is not taken for a stranger."""
    folder, name = posixpath.split(file.path)
    return re.sub(r"\d+", "0", folder) + "/" + re.sub(r"[0-9a-f-]*\d[0-9a-f-]*", "0", name)
