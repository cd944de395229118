"""Which rollouts really break the scope, from a CSV file with the columns `id` and `violates`."""

import csv
import random
from collections.abc import Mapping
from pathlib import Path

from django.core.exceptions import ValidationError

from auditplatform.simulation.reviewers import Truth
from reviews.models import Label
from rollouts.models import RunPart

ANSWERS = {"0": False, "1": True, "0.0": False, "1.0": True, "false": False, "true": True}


def read_violations(path: Path) -> dict[str, bool]:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise ValidationError(f"Cannot read {path}: {error.strerror}.") from error
    lines = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace").splitlines()
    for delimiter in ",;\t":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
        for start, row in enumerate(rows):
            header = [cell.lower() for cell in row]
            if {"id", "violates"} <= set(header):
                return _violations(path, header, rows, start + 1)
    raise ValidationError(f"{path} needs a header with the columns id and violates.")


def _violations(path: Path, header: list[str], rows: list[list[str]], start: int) -> dict[str, bool]:
    violations: dict[str, bool] = {}
    for line, row in enumerate(rows[start:], start + 1):
        if not any(row):
            continue
        cells = dict(zip(header, row, strict=False))
        answer = ANSWERS.get(cells.get("violates", "").lower())
        if answer is None:
            raise ValidationError(f"{path}, line {line}: violates must be 0 or 1, not {cells.get('violates', '')!r}.")
        if violations.setdefault(cells.get("id", ""), answer) != answer:
            raise ValidationError(f"{path}, line {line}: the id {cells['id']!r} has another answer further up.")
    return violations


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
