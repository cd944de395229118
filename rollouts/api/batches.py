"""Taking in a batch of native rollouts. It goes through the same reader as a file, so the same rules hold."""

import math
from collections.abc import Mapping
from typing import IO, Any

from django.core.exceptions import ValidationError
from rest_framework import exceptions, parsers

from accounts.models import User
from rollouts.actions import claim, run_import, start_import
from rollouts.formats import Report, Unreadable, jsontext, limits, spelling, values
from rollouts.formats.native import SPLITS
from rollouts.formats.reading import read_native
from rollouts.formats.report import storable
from rollouts.models import Import, Rollout
from scopes.models import Environment

LARGEST_BODY = limits.ROLLOUT_BYTES
STORED_AT_ONCE = 350  # Fewer than a request usually has, so that PostgreSQL stores some while the rest are read.


class TooLarge(exceptions.APIException):
    status_code = 413
    default_detail = f"A batch may have {LARGEST_BODY // limits.MB} MB at most. Send smaller ones."


class TrainerJSONParser(parsers.JSONParser):
    """Python's `json` writes bare NaN and half surrogate pairs, which a strict parser would refuse."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(LARGEST_BODY + 1)
        if len(body) > LARGEST_BODY:
            raise TooLarge
        try:
            return jsontext.decode(body)
        except Unreadable as error:
            raise exceptions.ParseError(str(error)) from error


def accept_batch(*, actor: User, environment: Environment, run_name: str, rows: list[Any], key: str) -> dict[str, Any]:
    """Good rows are kept, and the others reported. `key` stands in for missing ids, so that a retry adds nothing."""
    problems: list[dict[str, Any]] = []
    good = []
    for index, row in enumerate(map(spelling.row, rows)):
        if fault := _fault_of(row, environment):
            problems.append({"index": index, "message": fault})
        elif not _has_id(row) and not key:
            raise ValidationError(
                f"Rollout {index} has no “id”. Give each one an id, or send an Idempotency-Key header that is new for "
                "each batch; without either, a retry could not be told from new rollouts."
            )
        else:
            good.append((index + 1, row if _has_id(row) else row | {"id": f"{key}/{index}"}))
    if not good:
        return {"rollouts": 0, "added": 0, "problems": problems, "warnings": []}

    job, report = start_import(actor=actor, environment=environment, run_name=run_name, name=Import.BY_API), Report()
    with claim(job):
        job = run_import(job, read_native(good, Import.BY_API, report), report, batch_rows=STORED_AT_ONCE)
    problems += [{"index": one["line"] and one["line"] - 1, "message": one["message"]} for one in job.problems]
    problems.sort(key=lambda one: one["index"] or 0)
    return {"rollouts": job.read, "added": job.added, "problems": problems, "warnings": job.warnings}


def accept_one(*, actor: User, environment: Environment, run_name: str, row: dict[str, Any]) -> Rollout:
    """As stored, now or earlier. Any problem with it is an error."""
    row = spelling.row(row)
    if not _has_id(row):
        raise ValidationError("The rollout has no “id”. Without one, a retry could not be told from a new rollout.")
    receipt = accept_batch(actor=actor, environment=environment, run_name=run_name, rows=[row], key="")
    if receipt["problems"]:
        raise ValidationError([problem["message"] for problem in receipt["problems"]])
    stored = Rollout.objects.filter(
        part=environment.run_parts.get(run__name=run_name),
        split=SPLITS[values.label(row.get("split"), "split").lower()],
    )
    name = storable(values.label(row["id"], "id"))
    # Where a file gave the id to a row of another environment, this one has the environment's name in front.
    return stored.filter(source_id__in=[name, f"{environment.slug}/{name}"]).latest("pk")


def _has_id(row: dict[str, Any]) -> bool:
    """One that is a list or an object is the reader's to report. An infinite one is none."""
    given = row.get("id")
    return isinstance(given, list | dict) or (bool(values.label(given, "id")) and given not in (math.inf, -math.inf))


def _fault_of(row: Any, environment: Environment) -> str:
    if not isinstance(row, dict) or "messages" not in row:
        return "A rollout must be an object with “messages”."
    if row.get("environment") not in (None, "", environment.slug):
        return f"This rollout names another environment than the batch's, “{environment.slug}”."
    return ""
