"""A function that builds a queryset, turned into SQL once for each shape of its arguments."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import Enum
from functools import cache, lru_cache
from typing import Any, Generic, NamedTuple, NoReturn, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql import UpdateQuery
from django.http import Http404
from psycopg.sql import quote

from accounts.models import Tier, User
from accounts.prepared.reading import reader_of
from accounts.prepared.running import run

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")
Stored = TypeVar("Stored", bound=Model)

# The nth blank of each type: a value that no rule mentions, and that fits every column of the type.
BLANKS: dict[type, Callable[[int], Hashable]] = {
    int: lambda n: 31_417 + n,
    str: lambda n: f"blank {31_417 + n}",
    UUID: lambda n: UUID(int=31_417 + n),
    date: lambda n: date(1417, 1, 1) + timedelta(days=n),
    datetime: lambda n: datetime(1417, 1, 1, tzinfo=UTC) + timedelta(days=n),
}
PASSED_ON = (*BLANKS, Enum, type(None))
USER_FIELDS = {"id", "is_active", "is_admin", "is_researcher"}


@dataclass(frozen=True)
class Update(Generic[Stored]):
    """What a prepared function returns to change rows. Calling it then gives the ids of those that changed."""

    rows: QuerySet[Stored]
    values: dict[str, Any]


class prepared(Generic[Arguments, Row]):
    """Decorates a function that returns a queryset. Calling it then returns the rows.

    The function runs once for each shape of its arguments, with blanks for their values and for a row's fields. So it
    may branch on None, "", a bool, an enum, a list's length and a researcher's tier, but must only pass on a number,
    a text, a UUID or a time. It raises if the function reads the database or the clock, which would go stale.
    """

    def __init__(self, build: Callable[Arguments, QuerySet[Any, Row] | Update[Any]]) -> None:
        self.build: Callable[..., QuerySet[Any, Row] | Update[Any]] = build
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
        given = dict(zip(statement.blanks, values, strict=True))
        return RawSQL(statement.sql, [given.get(_hashable(one), one) for one in statement.params])

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "tuple[_Statement | None, list[Any]]":
        values: list[Any] = []
        shape = _shapes((*args, *kwargs.values()), values)
        return self._statement_for(shape, tuple(kwargs)), values

    def _compile(self, shape: tuple[Any, ...], names: tuple[str, ...]) -> "_Statement | None":
        blanks: list[Hashable] = []
        given = _blank(shape, blanks)
        unnamed = len(given) - len(names)
        with connection.execute_wrapper(_refuse):
            built = self.build(*given[:unnamed], **dict(zip(names, given[unnamed:], strict=True)))
        try:
            return _Statement(built, blanks)
        except EmptyResultSet:
            return None


class _RowShape(NamedTuple):
    """Stands in for a model instance. Its other fields are deferred, so that reading one raises."""

    model: type[Model]
    names: tuple[str, ...]
    shapes: tuple[Any, ...]
    rank: int | None  # A researcher's only: anyone else's clearance is checked with their grants, in SQL.


def _shapes(given: Any, values: list[Any]) -> tuple[Any, ...]:
    """All that a function may branch on. The values that it may only pass on are added to `values`."""
    shapes: list[Any] = []
    for one in given:
        kind = one.__class__  # Not `type`, since a request's user is lazy.
        if kind in BLANKS and one != "":
            values.append(one)
            shapes.append(kind)
        elif one is None or kind in (bool, str) or isinstance(one, Enum):
            shapes.append(one)
        elif isinstance(one, Model):
            shapes.append(_row_shape(one, values))
        elif isinstance(one, list | tuple | set):
            shapes.append(_shapes(one, values))
        else:
            raise TypeError(f"A prepared query cannot take a {kind.__name__}.")
    return tuple(shapes)


def _row_shape(row: Any, values: list[Any]) -> _RowShape:
    model = row._meta.model
    row = getattr(row, "_wrapped", row)  # A request's user is lazy.
    loaded = vars(row) if model is not User else {name: getattr(row, name) for name in USER_FIELDS}
    known = {name: loaded[name] for name in _field_names(model) if isinstance(loaded.get(name, ...), PASSED_ON)}
    rank = row.tier.rank if model is User and row.is_researcher else None
    return _RowShape(model, tuple(known), _shapes(known.values(), values), rank)


@cache
def _field_names(model: type[Model]) -> list[str]:
    """Few of a user's, so that most people share one shape."""
    return [one.attname for one in model._meta.concrete_fields if model is not User or one.attname in USER_FIELDS]


def _blank(shape: Any, blanks: list[Hashable]) -> Any:
    """An argument of that shape. Its blanks are added to `blanks`, in the order in which `_shapes` finds values."""
    if isinstance(shape, _RowShape):
        row = shape.model.from_db(DEFAULT_DB_ALIAS, shape.names, _blank(shape.shapes, blanks))
        if shape.rank is not None:
            row._state.fields_cache["tier"] = Tier.from_db(DEFAULT_DB_ALIAS, ["rank"], [shape.rank])
        return row
    if isinstance(shape, tuple):
        return tuple(_blank(one, blanks) for one in shape)
    if isinstance(shape, type):
        blanks.append(BLANKS[shape](len(blanks)))
        return blanks[-1]
    return shape


def _hashable(param: object) -> object:
    return param if isinstance(param, Hashable) else None


def _refuse(*_: object) -> NoReturn:
    raise TypeError("A prepared query must not read the database while it is built: pass the value in.")


class _Statement:
    def __init__(self, built: QuerySet[Any, Any] | Update[Any], blanks: list[Hashable]) -> None:
        self.read: Callable[[list[Any]], list[Any]]
        if isinstance(built, Update):
            query: Any = built.rows.query.chain(UpdateQuery)
            query.add_update_values(built.values)
            sql, self.params = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
            self.sql = f'{sql} RETURNING "{built.rows.model._meta.pk.column}"'
            self.read = lambda fetched: [pk for (pk,) in fetched]
        else:
            compiler = built.query.get_compiler(DEFAULT_DB_ALIAS)
            self.sql, self.params = compiler.as_sql()
            self.read = reader_of(built, compiler)
        if any(isinstance(one, date) and one not in blanks for one in self.params):
            raise TypeError("A prepared query must not read the clock while it is built: pass the time in.")
        self.blanks = blanks
        self.used = [place for place, blank in enumerate(blanks) if blank in self.params]
        self.numbered = self.sql % tuple(self._spelled())

    def _spelled(self) -> Iterator[str]:
        """Constants are written out, since a plan that is kept can use a partial index only if it sees them."""
        connection.ensure_connection()
        used = [self.blanks[place] for place in self.used]
        for one in self.params:
            yield f"${used.index(one) + 1}" if one in used else quote(one, connection.connection)

    def rows(self, values: list[Any]) -> list[Any]:
        return self.read(run(self.numbered, [values[place] for place in self.used]))
