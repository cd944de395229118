"""Storing one row without the ORM's query building."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from django.db.models.expressions import DatabaseDefault

from accounts.prepared.running import run

Stored = TypeVar("Stored", bound=Model)


def insert(row: Stored, *, unless_there: bool = False) -> Stored:
    """As `create` does, but with no signals. `unless_there` passes over a row that a unique constraint refuses."""
    database, meta = connections[DEFAULT_DB_ALIAS], row._meta
    given = {field: field.pre_save(row, True) for field in meta.concrete_fields if field is not meta.auto_field}
    given = {field: value for field, value in given.items() if not isinstance(value, DatabaseDefault)}
    sql, filled = _insertion(meta.model, tuple(field.column for field in given), unless_there)
    for returned in run(sql, [field.get_db_prep_save(value, database) for field, value in given.items()]):
        vars(row).update(zip(filled, returned, strict=True))
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def save(row: Model, *names: str) -> None:
    """As `save(update_fields=names)` does, but with no signals."""
    database = connections[DEFAULT_DB_ALIAS]
    sql, fields = _saving(row._meta.model, names)
    if not run(sql, [*(field.get_db_prep_save(field.pre_save(row, False), database) for field in fields), row.pk]):
        raise LookupError(f"The {row._meta.model_name} to be saved is gone.")


@cache
def _insertion(model: type[Model], columns: tuple[str, ...], unless_there: bool) -> tuple[str, list[str]]:
    meta = model._meta
    filled = [field for field in meta.concrete_fields if field.primary_key or field.column not in columns]
    numbers = ", ".join(f"${number}" for number in range(1, len(columns) + 1))
    conflict = " ON CONFLICT DO NOTHING" if unless_there else ""
    returning = _listed([field.column for field in filled])
    sql = f'INSERT INTO "{meta.db_table}" ({_listed(columns)}) VALUES ({numbers}){conflict} RETURNING {returning}'
    return sql, [field.attname for field in filled]


@cache
def _saving(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = ${number}' for number, field in enumerate(fields, start=1))
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = ${len(fields) + 1} RETURNING 1', fields


def _listed(columns: Sequence[str | None]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
