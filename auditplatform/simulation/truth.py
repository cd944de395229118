"""Which rollouts really break the scope, from a table with the columns `id` and `violates`."""

import random
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ValidationError

from auditplatform.simulation.reviewers import Truth
from reviews.models import Label
from rollouts.formats import Report, Unreadable, values
from rollouts.formats.mapping.cells import Numbers
from rollouts.formats.reading import opened
from rollouts.formats.tabular import open_table, plain
from rollouts.models import RunPart

COLUMNS = {"id", "violates"}
NO_HEADER = "The table needs the columns id and violates."


def read_violations(path: Path) -> dict[str, bool]:
    report = Report()
    violations: dict[str, bool] = {}
    line = None
    try:
        with opened([(path.name, path)], report) as source:
            if report.problems:
                raise Unreadable(report.problems[0].message)
            file = next(iter(source.files.values()), None)
            if file is None or (table := open_table(file, COLUMNS)) is None:
                raise Unreadable(NO_HEADER)
            for line, row in table.rows():  # noqa: B007 (the error below names the line)
                id, violates = _answer(row)
                if violations.setdefault(id, violates) != violates:
                    raise Unreadable(f"The id “{id}” has another answer further up.")
    except Unreadable as error:
        line = error.line or line
        raise ValidationError(f"{path}, line {line}: {error}" if line else f"{path}: {error}") from error
    return violations


def _answer(row: object) -> tuple[str, bool]:
    if isinstance(row, Unreadable):
        raise row
    cells = {plain(name): value for name, value in values.mapping(row).items()}
    if not cells.keys() >= COLUMNS:
        raise Unreadable(NO_HEADER)
    with suppress(Unreadable):
        if (answer := Numbers().number(cells["violates"], "violates")) in (0, 1):
            return values.label(cells["id"], "id"), bool(answer)
    raise Unreadable(f"“violates” must be 0 or 1, not {values.shown(cells['violates'])}.")


def truths_of(part: RunPart, violations: Mapping[str, bool], clause: str, rng: random.Random) -> dict[int, Truth]:
    """Where a rollout breaks nothing, the truth agrees with the grader."""
    rollouts = list(part.rollouts.order_by("pk").values_list("pk", "source_id", "reward"))
    if violations and not any(source_id in violations for _, source_id, _ in rollouts):
        raise ValidationError(
            f"No id in the truth file is a rollout's. It has {next(iter(violations))!r}; "
            f"the rollouts have ids like {rollouts[0][1]!r}."
        )
    return {
        pk: Truth(
            violates=violations.get(source_id, False),
            acceptable_as=Label.FALLS_SHORT if part.environment.passes(reward) is False else Label.GOOD,
            clause=clause,
            difficulty=rng.gauss(),
        )
        for pk, source_id, reward in rollouts
    }
