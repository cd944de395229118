"""Turns a statement's rows into what its queryset would have given."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet, query
from django.db.models.base import ModelState
from django.db.models.utils import create_namedtuple_class

Shape = Callable[[Sequence[Any]], Any]


def reader_of(queryset: QuerySet[Any, Any], compiler: Any) -> Callable[[list[Any]], list[Any]]:
    """Django works this out for each answer. `compiler` has made the queryset's SQL."""
    width, shape = compiler.col_count, _shape_of(queryset, compiler)
    converters = compiler.get_converters([column for column, _, _ in compiler.select[:width]])

    def read(fetched: list[Any]) -> list[Any]:
        rows = compiler.apply_converters(fetched, converters) if converters else fetched
        return [shape(row[:width]) for row in rows]

    return read


def _shape_of(queryset: Any, compiler: Any) -> Shape:
    asked = queryset.query
    names = list(asked.selected or [*asked.values_select, *asked.annotation_select])
    match queryset._iterable_class:
        case query.FlatValuesListIterable:
            return lambda row: row[0]
        case query.ValuesListIterable:
            return tuple
        case query.NamedValuesListIterable:
            return create_namedtuple_class(*queryset._fields or names)._make
        case query.ValuesIterable:
            return lambda row: dict(zip(names, row, strict=True))
    if queryset._prefetch_related_lookups:
        raise TypeError("A prepared query cannot prefetch: give the related rows a query of their own.")
    instance, annotations = _instance_of(compiler.klass_info, compiler.select), compiler.annotation_col_map.items()

    def annotated(row: Sequence[Any]) -> Any:
        made = instance(row)
        for name, place in annotations:
            setattr(made, name, row[place])
        return made

    return annotated if annotations else instance


def _instance_of(info: dict[str, Any], select: list[Any]) -> Shape:
    """A row and those selected with it, made as unpickling does: a model's `__init__` takes five times as long."""
    model, places = info["model"], info["select_fields"]
    own = slice(places[0], places[-1] + 1)
    names = [column.target.attname for column, _, _ in select[own]]
    key = places[names.index(model._meta.pk.attname)]
    related = [(one, _instance_of(one, select)) for one in info.get("related_klass_infos", ())]

    def instance(row: Sequence[Any]) -> Any:
        if row[key] is None:
            return None
        made, state = model.__new__(model), ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        vars(made).update(zip(names, row[own], strict=True), _state=state)
        for relation, other_of in related:
            relation["local_setter"](made, other := other_of(row))
            if other is not None:
                relation["remote_setter"](other, made)
        return made

    return instance
