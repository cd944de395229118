"""Any file of rows as one kind of table: CSV, TSV, xlsx, Parquet, JSON, JSON Lines or a W&B table."""

from collections.abc import Collection

from rollouts.formats import parquet
from rollouts.formats.source import File
from rollouts.formats.tabular import delimited, documents, workbook
from rollouts.formats.tabular.table import Table, plain

__all__ = ["Table", "open_table", "plain"]


def open_table(file: File, expected: Collection[str], part: str = "") -> Table | None:
    """Told from the content; nothing if the file holds no table. May raise `Unreadable`.

    The `expected` names of fields, in their `plain` form, tell the header from a title and the rows' sheet from the
    others. `part` names the sheet, or the key of a JSON object, that holds the rows.
    """
    if parquet.is_parquet(file):
        return Table("parquet", lambda: parquet.rows(file))
    if file.magic.startswith(b"PK"):
        return workbook.open_table(file, expected, part)
    return documents.open_table(file, expected, part) or delimited.open_table(file, expected)
