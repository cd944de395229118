"""The start of an upload, kept so that a mapping can be tried on it without the files."""

import itertools
from dataclasses import dataclass, field, replace

import msgspec
import zstandard

from rollouts.formats import limits, values
from rollouts.formats.mapping import cells, files, paths
from rollouts.formats.mapping.guess import Layout, lay_out
from rollouts.formats.mapping.records import Converter, Sample
from rollouts.formats.mapping.targets import Mapping
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.report import Report
from rollouts.formats.source import File

SHOWN = 3
MOST_SAMPLES = 20
MOST_FILES = 200


@dataclass
class Preview:
    layout: Layout
    examples: dict[str, str]  # Each field's path, with a value that it holds.
    numeric: list[str]  # The paths of those that could be scores.
    records: list[Record] = field(default_factory=list)
    rows_tried: int = 0
    report: Report = field(default_factory=Report)
    fault: str = ""  # Why nothing can be read with this mapping.


def collect(candidates: list[File], is_alone: bool) -> list[Sample]:
    """One sample for each sheet and for each set of fields. Files of one rollout each are put together."""
    samples: dict[object, Sample] = {}
    room = 2 * files.SAMPLE_BYTES
    tables = (file for file in candidates if is_alone or files.ENDINGS.search(file.path))
    for file in itertools.islice(tables, MOST_FILES):
        for sample in _samples_of(file):
            kept = samples.get(key := (sample.kind, sample.part, frozenset(sample.rows[0])))
            if kept is None and len(samples) < MOST_SAMPLES:
                kept = samples[key] = msgspec.structs.replace(sample, rows=[])
            for row in sample.rows if kept else []:
                size = len(values.text(row))
                if kept and len(kept.rows) < files.SAMPLE_ROWS and (size < room or not kept.rows):
                    kept.rows.append(row)
                    room -= size
        if room < -limits.ROLLOUT_BYTES // 4:
            break
    return list(samples.values())


def _samples_of(file: File) -> list[Sample]:
    try:
        if (found := files.sample_of(file, Mapping())) is None:
            return []
        table, first = found
        others = [part for part in table.parts[:MOST_SAMPLES] if part != table.part]
        rest = [each[1] for part in others if (each := files.sample_of(file, Mapping(table=part)))]
    except (Unreadable, OSError):
        return []  # The import reports it.
    return [sample for sample in [first, *rest] if sample.rows]


def try_out(sample: Sample, mapping: Mapping) -> Preview:
    fields = paths.fields_of(sample.rows)
    examples = {paths.dotted(keys): values.text(held[0])[:200] if held else "" for keys, held in fields.items()}
    numeric = [paths.dotted(keys) for keys, held in fields.items() if held and all(map(cells.is_number, held))]
    preview = Preview(lay_out(sample.rows, mapping), examples, numeric, rows_tried=len(sample.rows))
    if not preview.layout.has_transcript:
        preview.fault = "Choose the field that holds the messages, or those that hold the prompt and the response."
        return preview
    # The page shows the doubts itself, beside the means to settle them.
    converter = Converter(sample, replace(preview.layout, doubts={}), mapping, preview.report)
    for number, row in enumerate(sample.rows, 1):
        try:
            record = converter.record(row)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            cause = str(error) if isinstance(error, Unreadable) else "This row has a shape that cannot be read."
            preview.report.problem(sample.path, number, cause)
        else:
            preview.report.count(record)
            if len(preview.records) < SHOWN:
                preview.records.append(record)
    if not preview.records:
        preview.fault = "None of the first rows can be read with this mapping."
    return preview


def pack(samples: list[Sample]) -> bytes:
    return zstandard.compress(msgspec.json.encode(samples, enc_hook=str))


def unpack(packed: bytes) -> list[Sample]:
    return msgspec.json.decode(zstandard.decompress(packed), type=list[Sample])
