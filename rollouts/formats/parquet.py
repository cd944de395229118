"""Parquet files. pyarrow is imported on first use, since web processes never need it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rollouts.formats import limits
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File


def is_parquet(file: File) -> bool:
    return file.magic.startswith(b"PAR1")


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    try:
        with file.location.open("rb") as stream:
            yield pyarrow.parquet.ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise Unreadable("This Parquet file is damaged or still being written.") from error


def columns(file: File) -> dict[str, str]:
    """Each column's Arrow type, such as "double" or "int64". Empty if the file is not Parquet."""
    if not is_parquet(file):
        return {}
    with _opened(file) as table:
        return {field.name: str(field.type) for field in table.schema_arrow}


def rows(file: File, only: list[str] | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row with its number, from 1."""
    with _opened(file) as table:
        number = 0
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        row_bytes = max((group.total_byte_size // max(1, group.num_rows) for group in groups), default=0)
        size = min(256, 1 + 8 * limits.MB // max(1, row_bytes))  # Fewer at a time, where they are huge.
        for batch in table.iter_batches(batch_size=size, columns=only, use_threads=False):
            for row in batch.to_pylist():
                number += 1
                yield number, row
            file.progress = number / max(1, table.metadata.num_rows)
