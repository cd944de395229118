"""Recovers reward weights from advantages.

Within a group, TRL's advantage is the weighted sum of the scores less its mean, either as it is or divided by a
standard deviation. The first is a linear regression. The second fixes the weights' ratios: they are the direction in
which every group's centred scores are parallel to its advantages.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

TOLERANCE = 1e-4  # Relative. TRL computes in float32.
EPSILON = 1e-4  # What TRL adds to a standard deviation before dividing by it.


@dataclass
class Fit:
    weights: Sequence[float | None]  # None where the advantages say nothing about a column.
    kind: Literal["unscaled", "scaled", "ratios"]  # "ratios": scaled, and the overall size is not known.


def fit(groups: list[list[list[float]]]) -> Fit | None:
    """Each row is its scores, then its advantage. None if no weights explain the advantages."""
    tables = [np.array(group, dtype=float) for group in groups if len(group) > 1]
    if not tables:
        return None
    size = np.abs(np.vstack(tables)).max(axis=0)[:-1]
    tables = [table - table.mean(axis=0) for table in tables]
    stacked = np.vstack(tables)
    varying = [int(column) for column in np.flatnonzero(np.abs(stacked[:, :-1]).max(axis=0) > 1e-7 * size)]
    if not varying or np.abs(stacked[:, -1]).max() < 1e-6:
        return None

    # Reward functions come before other logged columns, so a column that repeats earlier ones is the one to drop.
    independent: list[int] = []
    for column in varying:
        chosen = stacked[:, [*independent, column]]
        if np.linalg.matrix_rank(chosen / np.linalg.norm(chosen, axis=0), tol=1e-5) > len(independent):
            independent.append(column)

    for columns, solve in ((varying, _defaults), (independent, _unscaled), (independent, _scaled)):
        if found := solve([table[:, columns] for table in tables], [table[:, -1] for table in tables]):
            weights = dict(zip(columns, found.weights, strict=True))
            return Fit([weights.get(i, 0.0) if i in varying else None for i in range(len(size))], found.kind)
    return None


Arrays = list[np.ndarray]


def _defaults(scores: Arrays, advantages: Arrays) -> Fit | None:
    """Weights of 1 are by far the commonest, and can be confirmed on data too thin to solve."""
    ones = np.ones(scores[0].shape[1])
    totals = [group @ ones for group in scores]
    if _close(np.concatenate(totals), np.concatenate(advantages)):
        return Fit(ones.tolist(), "unscaled")
    scaled = np.concatenate([total / (total.std(ddof=1) + EPSILON) for total in totals])
    return Fit(ones.tolist(), "scaled") if _close(scaled, np.concatenate(advantages), 1e-5) else None


def _unscaled(scores: Arrays, advantages: Arrays) -> Fit | None:
    x, y = np.vstack(scores), np.concatenate(advantages)
    weights = np.linalg.lstsq(x, y, rcond=None)[0]
    # On very few groups scaled advantages fit as well, with weights that are far too large.
    spreads = np.array([group.std(ddof=1) for group in advantages if np.abs(group).max() > 1e-6])
    looks_scaled = np.all((spreads > 0.99) & (spreads < 1))
    return Fit(_rounded(weights, x), "unscaled") if _close(x @ weights, y) and not looks_scaled else None


def _scaled(scores: Arrays, advantages: Arrays) -> Fit | None:
    x = np.vstack(scores)
    norms = np.linalg.norm(x, axis=0)
    across = np.vstack(
        [
            group - np.outer(y, y @ group) / (y @ y) if y @ y > 1e-12 else group
            for group, y in zip(scores, advantages, strict=True)
        ]
    )
    _, sizes, directions = np.linalg.svd(across / norms, full_matrices=False)
    if np.count_nonzero(sizes < TOLERANCE) != 1:
        return None
    weights = directions[-1] / norms
    weights *= np.sign((x @ weights) @ np.concatenate(advantages)) / np.abs(weights).max()
    live = [(group @ weights, y) for group, y in zip(scores, advantages, strict=True) if np.abs(y).max() > 0.01]
    if not live or any(total @ y <= 0 for total, y in live):
        return None

    # Dividing by s + EPSILON leaves advantages a spread of s / (s + EPSILON), which gives s and so the true size.
    spreads = np.array([(total.std(ddof=1), y.std(ddof=1)) for total, y in live])
    if np.all(spreads[:, 1] < 1):
        low, size, high = np.percentile(EPSILON * spreads[:, 1] / (1 - spreads[:, 1]) / spreads[:, 0], [25, 50, 75])
        if high - low < 0.02 * size:
            neat = float(f"{size:.2g}")
            return Fit(_rounded(weights * (neat if abs(neat - size) < 0.005 * size else size), x), "scaled")
    return Fit(_rounded(weights, x), "ratios")


def _close(found: np.ndarray, wanted: np.ndarray, tolerance: float = TOLERANCE) -> bool:
    return bool(np.linalg.norm(found - wanted) <= tolerance * np.linalg.norm(wanted))


def _rounded(weights: np.ndarray, x: np.ndarray) -> list[float | None]:
    """As someone typed them, so that a growing folder gives the same weights each time."""
    shares = np.abs(weights) * np.linalg.norm(x, axis=0)
    return [
        float(f"{weight:.4g}") if share > 1e-5 * shares.max() else 0.0
        for weight, share in zip(weights, shares, strict=True)
    ]
