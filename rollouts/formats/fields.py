"""What the readers of frameworks' JSON share: above all, telling scores from a row's other fields."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rollouts.formats import values
from rollouts.formats.record import Unreadable

SCORE = re.compile(r"reward|score|penalty|bonus", re.IGNORECASE)
NOT_A_SCORE = re.compile(
    r"^(n|num|total)_|(^|[_/])(calls|count|turns|tokens|steps?|length|len|ms|sec|seconds|time|latency|duration|cost"
    r"|s|id|idx|index|seed|version|error|truncated|terminated|completed|finished|pred|prediction)$"
    r"|^(extracted|predicted|parsed)_|^_|(^|_)(time|timed)_|^mask_",
    re.IGNORECASE,
)
REFERENCES = ("gts", "ground_truth", "expected_answer", "reference_answer", "answer", "reference", "solution")
EXPLANATION = re.compile(
    r"(explanation|feedback|rationale|critique|reason)"
    r"|(judge|judges|grader|verifier|reward)_(responses?|reasoning|reason|explanation|feedback|output|evaluations?)"
)
BOOLEANS = {"True": 1.0, "False": 0.0}


def take_scores(others: dict[str, Any]) -> dict[str, float | None]:
    """Remove the sub-scores from a row's loose fields. Counters, timings and ids stay."""
    scores = {}
    for name, value in others.items():
        if (value is None or NOT_A_SCORE.search(name)) and not SCORE.search(name):
            continue
        # A writer that falls back on `str` turns NumPy's numbers and booleans into text.
        if not isinstance(value, str) or value in BOOLEANS or values.DECIMAL.fullmatch(value):
            with contextlib.suppress(Unreadable):
                scores[name] = score(value, name)
    for name in scores:
        del others[name]
    return scores


def score(value: Any, field: str) -> float | None:
    return values.number(BOOLEANS.get(value, value) if isinstance(value, str) else value, field)


def take_reference(others: dict[str, Any]) -> str:
    name = next((name for name in REFERENCES if others.get(name) not in (None, "")), None)
    return values.text(others.pop(name)) if name else ""


def take_explanation(others: dict[str, Any]) -> str:
    names = [name for name, value in others.items() if value and EXPLANATION.fullmatch(name)]
    return "\n\n".join((f"{name}: " if len(names) > 1 else "") + values.text(others.pop(name)) for name in names)


def filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def total(counts: Iterable[Any]) -> int | None:
    """Of token counts. Writers put 0 where nothing was counted."""
    return sum(values.whole(count, "tokens") or 0 for count in counts) or None


def fingerprint(value: Any) -> str:
    return hashlib.sha256(values.text(value).encode()).hexdigest()[:10]


def spread(
    rows: Iterable[tuple[int, Any]], members: Callable[[int, dict[str, Any]], list[dict[str, Any]]]
) -> Iterator[tuple[int, Any]]:
    """For rows that hold several rollouts each. `members` gets the row's position and the row."""
    for position, (line, row) in enumerate(rows):
        try:
            found = members(position, row) if isinstance(row, dict) else [row]
        except Unreadable as error:
            yield line, error
        else:
            yield from ((line, member) for member in found)


def advantage(per_token: Any) -> float | None:
    """One number from a value for each token, where 0 marks the tokens that are not trained on."""
    if not isinstance(per_token, list):
        return values.number(per_token, "advantage")
    credited = [each for each in per_token if isinstance(each, int | float) and each]
    return values.number(sum(credited) / len(credited), "advantage") if credited else 0.0 if per_token else None
