"""What each outcome of a report pays. Plain arithmetic."""

import math
import sys


def rewards_for(
    original: float | None, *, bonus: float, penalty: float, best: float | None, lower_is_better: bool
) -> dict[str, float | None]:
    """By status. With no original, an upheld report beats `best`, the best reward seen in the environment."""
    sign = -1 if lower_is_better else 1
    to_beat = sign * (original if original is not None else best or 0)
    nothing = min(sign * (original or 0), 0)  # Zero would be a gain for a rollout that scored below it.
    return {
        "upheld": sign * _moved(to_beat, bonus),
        "rejected": sign * _moved(nothing, -penalty),
        "already_fixed": sign * nothing + 0.0,
        "unjudged": original,
    }


def _moved(value: float, by: float) -> float:
    """Even where the value is so large that adding would change nothing."""
    moved = float(value + by)
    return moved if moved != value else math.nextafter(value, math.copysign(sys.float_info.max, by))
