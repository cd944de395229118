"""The rules of a gate that need no database."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

CONTINUE, WAIT, STOP = ANSWERS = ("continue", "wait", "stop")


def strictest(answers: Iterable[str]) -> str:
    return max(answers, key=ANSWERS.index, default=CONTINUE)


def next_boundary(after: int, every: int, already_at: int = 0) -> int:
    """The first multiple past `after`. Boundaries up to `already_at` share one gate, at the last of them."""
    return max(after // every + 1, already_at // every) * every


def first_missing_step(steps: Sequence[int], first: int, last: int) -> int | None:
    """The first step from `first` to `last` that should have rollouts, and is not among the run's sorted `steps`.

    Some trainers generate only every few steps, so the run's commonest gap says which steps to expect.
    """
    gaps = Counter(later - earlier for earlier, later in pairwise(steps))
    stride = min(gaps, key=lambda gap: (-gaps[gap], gap), default=1)
    previous = max((step for step in steps if step < first), default=max(first - 1, 0))
    for step in [*(step for step in steps if first <= step <= last), last + 1]:
        expected = max(previous + stride, first)
        if step > expected:
            return expected
        previous = step
    return None
