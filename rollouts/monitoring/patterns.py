"""Patterns that researchers type, and what one would flag."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import re2
from django.core.exceptions import ValidationError
from django.db.models import TextChoices

from rollouts.models import Rollout
from rollouts.monitoring import arrivals
from rollouts.monitors.base import Flag, Outcome, Quiet, flag_line
from rollouts.monitors.reading import Reading
from rollouts.reads import note_transcripts
from rollouts.transcript import unpack
from rollouts.viewer.guide import compiled
from scopes.models import Environment

LONGEST_PATTERN = 1000
PREVIEW_RUNS, PREVIEW_ROLLOUTS, PREVIEW_STRETCHES, PREVIEW_SHOWN = 3, 600, 10, 8
PREVIEW_SECONDS = 2


class LooksIn(TextChoices):
    WRITTEN = "written", "What the AI wrote and did"
    RESULTS = "results", "What its tools gave back"
    ALL = "all", "The whole transcript, prompt included"


def validate(pattern: str) -> None:
    try:
        compiled(pattern)
        matches_nothing = compiled(f"(?i){pattern}").search("")
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValidationError(
            f"This is not a valid pattern ({cause}). Put \\ before a sign such as ( or * to look for the sign itself. "
            "Look-aheads and back-references are not supported."
        ) from error
    if matches_nothing:
        raise ValidationError("This pattern matches even an empty text. Check for a stray |, * or ?.")


def checker(pattern: str, looks_in: str) -> Callable[[Reading], Outcome]:
    search = compiled(f"(?i){pattern}").search

    def check(reading: Reading) -> Outcome:
        passages = reading.written if looks_in == LooksIn.WRITTEN else reading.passages
        if looks_in == LooksIn.RESULTS:
            passages = [passage for passage in passages if passage.kind in ("result", "error")]
        for passage in passages:
            if match := search(passage.text):
                return flag_line(passage, match.start(), match.end(), "")
        return Quiet.CLEAR if passages else Quiet.NOT_APPLICABLE

    return check


@dataclass
class Preview:
    read: int = 0
    matched: int = 0
    examples: list[tuple[Rollout, Flag]] = field(default_factory=list)


def preview(environment: Environment, pattern: str, looks_in: str) -> Preview:
    check, found, result = checker(pattern, looks_in), {}, Preview()
    deadline = time.monotonic() + PREVIEW_SECONDS
    for key, body in arrivals.bodies(_sample(environment)):
        result.read += 1
        if body and isinstance(outcome := check(Reading(unpack(body))), Flag):
            found[key] = outcome
        if time.monotonic() > deadline:
            break
    result.matched = len(found)
    shown = sorted(found)[:: max(1, len(found) // PREVIEW_SHOWN)][:PREVIEW_SHOWN]
    note_transcripts(*shown)
    rollouts = Rollout.objects.filter(pk__in=shown).select_related("part__run").order_by("pk")
    result.examples = [(rollout, found[rollout.pk]) for rollout in rollouts]
    return result


def _sample(environment: Environment) -> list[int]:
    """Stretches from the start to the end of the newest runs, since an exploit may come late."""
    parts = environment.run_parts.annotate(newest=arrivals.newest()).filter(newest__gt=0).order_by("-pk")[:PREVIEW_RUNS]
    keys: set[int] = set()
    for part in parts:
        share = PREVIEW_ROLLOUTS // len(parts)
        first = [one.id for one in arrivals.after(part, 0, share + 1)]
        if len(first) <= share:
            keys.update(first)
            continue
        length = share // PREVIEW_STRETCHES
        for stretch in range(PREVIEW_STRETCHES):
            start = first[0] - 1 + (part.newest - length - first[0] + 1) * stretch // (PREVIEW_STRETCHES - 1)
            keys.update(one.id for one in arrivals.after(part, start, length))
    return sorted(keys, reverse=True)
