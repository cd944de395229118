"""A sender waits for its import, and nobody for a monitor. Both need the part's lock, so the import goes first."""

import time
from datetime import timedelta

from django.utils import timezone

from rollouts.models import Import, RunPart

LATELY = timedelta(seconds=1)
MANY_ROWS = 500
LONGEST_WAIT_SECONDS = 8  # Before each batch, so that a stream of imports slows the monitors and never stops them.


def give_way(part: RunPart) -> None:
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while _is_pouring_in(part) and time.monotonic() < deadline:
        time.sleep(0.2)


def _is_pouring_in(part: RunPart) -> bool:
    """A large batch that has only just ended is likely to have another behind it."""
    latest = part.imports.only("part", "state", "added", "touched_at").order_by("pk").last()
    if latest is None or latest.touched_at < timezone.now() - LATELY:
        return False
    return latest.state == Import.State.RUNNING or latest.added >= MANY_ROWS
