"""The timed work, written once for both products. Each measure checks in the database that the work was done."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from benchmarks.peer.transcripts import transcripts

BATCH = 1000
CLIENTS = 8
SUBMIT_AND_NEXT, WHOLE_CYCLE = "submit and next", "whole cycle"

Figures = dict[str, float]


class Reviewer(Protocol):
    def cycle(self, whole: bool = True) -> Figures:
        """Sends one verdict and gets the next item. Returns the seconds of each step, and of the two sums.

        The whole cycle also opens any page that a browser shows between the two.
        """


class Product(Protocol):
    database: str

    def encode(self, rows: list[dict[str, Any]]) -> bytes: ...
    def send(self, batch: bytes) -> None: ...
    def reviewers(self) -> Sequence[Reviewer]: ...
    def finish_import(self) -> None: ...
    def finish_verdicts(self) -> None: ...
    def stored_rollouts(self) -> int: ...
    def stored_verdicts(self) -> int: ...


def importing(product: Product, numbers: range) -> Figures:
    batches = [product.encode(list(transcripts(numbers[at : at + BATCH]))) for at in range(0, len(numbers), BATCH)]
    before, started = product.stored_rollouts(), time.perf_counter()
    for batch in batches:
        product.send(batch)
    stored_after = time.perf_counter() - started
    product.finish_import()
    finished_after = time.perf_counter() - started
    _check("rollouts", len(numbers), product.stored_rollouts() - before)
    return {"import": len(numbers) / stored_after, "import and monitors": len(numbers) / finished_after}


def latency(product: Product, reviewer: Reviewer, seconds: float) -> Figures:
    """In milliseconds."""
    cycles, _ = _review(product, [reviewer], seconds)
    return {"cycles": len(cycles)} | {
        f"{step} p{rank}": 1000 * percentile([cycle[step] for cycle in cycles], rank)
        for step in cycles[0]
        for rank in (50, 95)
    }


def throughput(product: Product, reviewers: Sequence[Reviewer], seconds: float, whole: bool = True) -> Figures:
    cycles, elapsed = _review(product, reviewers, seconds, whole)
    return {"whole cycles a second" if whole else "verdicts a second": len(cycles) / elapsed}


def percentile(values: Sequence[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def _review(
    product: Product, reviewers: Sequence[Reviewer], seconds: float, whole: bool = True
) -> tuple[list[Figures], float]:
    """With no time to think. The clock stops only when the work that was left to workers is done too."""
    before, started = product.stored_verdicts(), time.perf_counter()

    def work(reviewer: Reviewer) -> list[Figures]:
        cycles = [reviewer.cycle(whole)]
        while time.perf_counter() - started < seconds:
            cycles.append(reviewer.cycle(whole))
        return cycles

    with ThreadPoolExecutor(len(reviewers)) as pool:
        cycles = [cycle for share in pool.map(work, reviewers) for cycle in share]
    product.finish_verdicts()
    elapsed = time.perf_counter() - started
    _check("verdicts", len(cycles), product.stored_verdicts() - before)
    return cycles, elapsed


def _check(what: str, acknowledged: int, stored: int) -> None:
    if stored != acknowledged:
        raise RuntimeError(f"{acknowledged:,} {what} were acknowledged, but {stored:,} are in the database.")
