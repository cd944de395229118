"""Querysets that are turned into SQL once, for the paths that run on every review.

Django takes about ten milliseconds to build a nested access rule, and PostgreSQL a few more to plan it, while running
it takes a tenth of one. Only the SQL is kept, never its answer, so a lost grant still counts on the next request.
"""

from collections.abc import Callable, Hashable, Iterator
from copy import copy
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import Enum
from functools import lru_cache
from typing import Any, Generic, NoReturn, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import connection, connections
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.http import Http404
from psycopg import RawCursor
from psycopg.sql import quote

from accounts.models import Tier, User

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")

# The nth blank of each type: a value that no rule mentions, and that fits every column of the type.
BLANKS: dict[type, Callable[[int], Hashable]] = {
    int: lambda n: 31_417 + n,
    str: lambda n: f"blank {31_417 + n}",
    UUID: lambda n: UUID(int=31_417 + n),
    date: lambda n: date(1417, 1, 1) + timedelta(days=n),
    datetime: lambda n: datetime(1417, 1, 1, tzinfo=UTC) + timedelta(days=n),
}
USER_FIELDS = {"id", "is_active", "is_admin", "is_researcher"}


class prepared(Generic[Arguments, Row]):
    """Decorates a function that returns a queryset. Calling it then returns the rows.

    The function runs once for each shape of its arguments, with blanks for their values and for a row's fields. So it
    may branch on None, "", a bool, an enum, a list's length and a researcher's tier, but must only pass on a number,
    a text, a UUID or a time. It raises if the function reads the database or the clock, which would go stale.
    """

    def __init__(self, build: Callable[Arguments, QuerySet[Any, Row]]) -> None:
        self.build: Callable[..., QuerySet[Any, Row]] = build
        self._statement_for = lru_cache(maxsize=64)(self._compile)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> list[Row]:
        statement, values = self._bind(args, kwargs)
        return statement.rows(values) if statement else []

    def first(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Row | None:
        """It adds no limit and no order: those are the function's to give."""
        return next(iter(self(*args, **kwargs)), None)

    def or_404(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Row:
        if rows := self(*args, **kwargs):
            return rows[0]
        raise Http404

    def subquery(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> RawSQL | list[Row]:
        """For `__in`, in a queryset that is built the usual way."""
        statement, values = self._bind(args, kwargs)
        if statement is None:
            return []
        return RawSQL(statement.sql, [values.get(_hashable(one), one) for one in statement.params])

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "tuple[_Statement | None, dict[Hashable, Any]]":
        values: dict[Hashable, Any] = {}
        shape = _blanked([*args, *kwargs.values()], values)
        return self._statement_for(shape, tuple(kwargs), tuple(values)), values

    def _compile(
        self, shape: tuple[Any, ...], names: tuple[str, ...], blanks: tuple[Hashable, ...]
    ) -> "_Statement | None":
        given = [one.instance() if isinstance(one, _BlankRow) else one for one in shape]
        unnamed = len(given) - len(names)
        with connection.execute_wrapper(_refuse):
            queryset = self.build(*given[:unnamed], **dict(zip(names, given[unnamed:], strict=True)))
        try:
            return _Statement(queryset, blanks)
        except EmptyResultSet:
            return None


@dataclass(frozen=True)
class _BlankRow:
    """Stands in for a model instance. Its other fields are deferred, so that reading one raises."""

    model: type[Model]
    names: tuple[str, ...]
    values: tuple[Any, ...]
    rank: int | None  # A researcher's only: anyone else's clearance is checked with their grants, in SQL.

    def instance(self) -> Model:
        row = self.model.from_db(connection.alias, self.names, self.values)
        if self.rank is not None:
            row._state.fields_cache["tier"] = Tier.from_db(connection.alias, ["rank"], [self.rank])
        return row


def _blank_row(row: Model, values: dict[Hashable, Any]) -> _BlankRow:
    deferred = row.get_deferred_fields()
    names = [field.attname for field in row._meta.concrete_fields if field.attname not in deferred]
    # Few of a user's fields, so that most people share one shape.
    loaded = {name: getattr(row, name) for name in names if name in USER_FIELDS or not isinstance(row, User)}
    known = {name: one for name, one in loaded.items() if one is None or isinstance(one, (*BLANKS, Enum))}
    rank = row.tier.rank if isinstance(row, User) and row.is_researcher else None
    return _BlankRow(row._meta.model, tuple(known), _blanked([*known.values()], values), rank)


def _blanked(value: Any, values: dict[Hashable, Any]) -> Any:
    """Its shape. What each blank stands for is added to `values`."""
    if isinstance(value, Model):
        return _blank_row(value, values)
    if value is None or value == "" or isinstance(value, bool | Enum):
        return value
    if isinstance(value, list | tuple | set):
        return tuple(_blanked(one, values) for one in value)
    if type(value) not in BLANKS:
        raise TypeError(f"A prepared query cannot take a {type(value).__name__}.")
    blank = BLANKS[type(value)](len(values))
    values[blank] = value
    return blank


def _hashable(param: object) -> object:
    return param if isinstance(param, Hashable) else None


def _refuse(*_: object) -> NoReturn:
    raise TypeError("A prepared query must not read the database while it is built: pass the value in.")


class _Cursor(RawCursor[Any]):
    def _send_query_prepared(self, name: bytes, pgq: Any, **options: Any) -> None:
        self._query = pgq  # Django's query log reads this, and the driver sets it only for a first run.
        super()._send_query_prepared(name, pgq, **options)


class _Statement:
    def __init__(self, queryset: QuerySet[Any, Any], blanks: tuple[Hashable, ...]) -> None:
        self.queryset = queryset
        self.compiler = queryset.query.get_compiler(queryset.db)
        self.sql, self.params = self.compiler.as_sql()
        if any(isinstance(one, date) and one not in blanks for one in self.params):
            raise TypeError("A prepared query must not read the clock while it is built: pass the time in.")
        self.blanks = [blank for blank in blanks if blank in self.params]
        self.numbered = self.sql % tuple(self._spelled())

    def _spelled(self) -> Iterator[str]:
        """Constants are written out, since a plan that is kept can use a partial index only if it sees them."""
        connection.ensure_connection()
        for one in self.params:
            yield f"${self.blanks.index(one) + 1}" if one in self.blanks else quote(one, connection.connection)

    def rows(self, values: dict[Hashable, Any]) -> list[Any]:
        """Fetched with the driver's own binding, so that the plan is kept, and made into objects by Django."""
        database: Any = connections[self.queryset.db]  # This thread's.
        database.close_if_health_check_failed()
        database.ensure_connection()
        with database.wrap_database_errors, database._prepare_cursor(_Cursor(database.connection)) as cursor:
            cursor.execute(self.numbered, [values[blank] for blank in self.blanks])
            fetched = cursor.fetchall()
        if not fetched:
            return []
        compiler: Any = copy(self.compiler)
        compiler.connection = database
        compiler.execute_sql = lambda *_, **__: [[row[: compiler.col_count] for row in fetched]]
        answered: Any = self.queryset.all()
        answered.query.get_compiler = lambda *_, **__: compiler
        return list(answered)
