"""Where TRL's completions are: Parquet files or W&B tables, of training or of evaluation, and sometimes both."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from rollouts.formats import fields, jsonfiles, neighbours, parquet, values
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

TRAINER_STATE = re.compile(r"(.*?)(?:checkpoint-\d+/)?trainer_state\.json")


def is_wandb(file: File) -> bool:
    return not parquet.is_parquet(file)


def names(file: File) -> list[Any]:
    """Of the columns; none if this is neither Parquet nor a W&B table."""
    if not is_wandb(file):
        return list(parquet.columns(file))
    table = next(iter(jsonfiles.first_objects(file)), {})
    return fields.listed(table.get("columns")) if "data" in table else []


def kinds(file: File) -> dict[str, str]:
    """Each column's Arrow type, or what would be its type."""
    if not is_wandb(file):
        return parquet.columns(file)
    header, data = _table(file)
    found = {}
    for index, name in enumerate(header):
        types = {type(row[index]) for row in data if index < len(row)} - {type(None)}
        found[name] = "int64" if types == {int} else "double" if types <= {int, float} else "string"
    return found


def rows(file: File, only: list[str] | None = None) -> Iterator[tuple[int, Any]]:
    if not is_wandb(file):
        return parquet.rows(file, only)
    header, data = _table(file)
    uneven = Unreadable(f"This row does not have the table's {len(header)} columns.")
    return (
        (number, dict(zip(header, row, strict=True)) if len(row) == len(header) else uneven)
        for number, row in enumerate(data, 1)
    )


@lru_cache(maxsize=1)
def _table(file: File) -> tuple[list[str], list[list[Any]]]:
    table = neighbours.document(file)
    header = [values.text(name) for name in fields.listed(table.get("columns"))]
    return header, [fields.listed(row) for row in fields.listed(table.get("data"))]


def step(file: File) -> int | None:
    """Of the first row."""
    try:
        first = next(rows(file, ["step"]), (0, None))[1]
        return values.whole(values.mapping(first).get("step"), "step")
    except Unreadable:
        return None


def register(file: File) -> None:
    file.source.memo.setdefault(("trl step", step(file)), []).append(file)


def is_copy(file: File) -> bool:
    """W&B gets what the Parquet file holds, keeps each table twice, and gets the last step again at the end."""
    others = file.source.memo["trl step", step(file)]
    if not is_wandb(file) or len(others) == 1:
        return False
    earlier = others[: others.index(file)] + [other for other in others if not is_wandb(other)]
    own = _contents(file)
    return any(own <= _contents(other) for other in earlier)


def _contents(file: File) -> set[str]:
    try:
        found = (values.mapping(row) for _, row in rows(file, ["step", "prompt", "completion"]))
        return {fields.fingerprint([_said(row.get("prompt")), _said(row.get("completion"))]) for row in found}
    except Unreadable:
        return set()


def _said(half: Any) -> Any:
    """Parquet gives every message the keys of all, so only the texts can be compared."""
    return [values.mapping(message).get("content") for message in half] if isinstance(half, list) else half


def is_evaluation(file: File, at: int | None) -> bool:
    """Evaluation is logged after training, by the same code: it overwrites the step's file, or adds a table."""
    if neighbours.in_evaluation_folder(file) or posixpath.basename(file.path).startswith("eval"):
        return True
    if is_wandb(file):
        others = file.source.memo["trl step", at]
        beside = [each for each in others if posixpath.dirname(each.path) == posixpath.dirname(file.path)]
        # The versions that logged one total wrote a table for every batch of a step.
        found = is_wandb(beside[0]) and beside[0] is not file and names(file)[3:] != ["reward"]
    else:
        folder = posixpath.dirname(posixpath.dirname(file.path))
        found = at in _evaluated(file).get(posixpath.join(folder, ""), ())
    if found:
        file.source.report.warn("Some steps' logs were written by an evaluation, and were read as such.")
    return found


def _evaluated(file: File) -> dict[str, list[Any]]:
    """For each output folder, the steps at which the trainer's saved state records an evaluation."""
    memo = file.source.memo
    if "trl evaluated" not in memo:
        # The files are in order, so the last checkpoint, which has the whole history, wins.
        states = {
            match[1]: each for path, each in file.source.files.items() if (match := TRAINER_STATE.fullmatch(path))
        }
        memo["trl evaluated"] = {
            folder: [
                entry.get("step")
                for entry in map(values.mapping, fields.listed(neighbours.optional(state).get("log_history")))
                if any(key.startswith("eval_") for key in entry)
            ]
            for folder, state in states.items()
        }
    return memo["trl evaluated"]
