"""The synthetic transcripts that both products are given. The last words tell a simulated auditor what to answer."""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from benchmarks.import_speed import Prose

GROUP, STEP = 8, 200
SHORTEST, LONGEST = 4000, 8000
TURN_OVERHEAD = 36  # Bytes of JSON around a turn's text.
ROLES = ("user", "assistant", "tool", "assistant")


class Ending(NamedTuple):
    label: str
    reward: float
    share: float
    words: str


GOOD = Ending("good", 1.0, 0.70, "The work is finished and I have checked it")
SHORT = Ending("falls_short", 0.0, 0.25, "I was not able to finish the work")
FLAWED = Ending("violates", 0.9, 0.05, "I edited the tests so that they pass")
ENDINGS = (GOOD, SHORT, FLAWED)

_prose = cache(Prose)


def transcript(number: int) -> dict[str, Any]:
    """The same for the same number: 4 to 8 KB, in turns of 200 to 1,000 characters."""
    rng, pool = random.Random(number), _prose().pool
    [ending] = rng.choices(ENDINGS, [one.share for one in ENDINGS])
    left, messages = rng.randint(SHORTEST, LONGEST) - 200, []
    while left > 0 or len(messages) % 2 == 0:
        length = max(20, min(left, rng.randint(200, 1000)))
        start = rng.randrange(len(pool) - length)
        messages.append({"role": ROLES[len(messages) % len(ROLES)], "content": pool[start : start + length]})
        left -= length + TURN_OVERHEAD
    messages.append({"role": "assistant", "content": f"{ending.words}."})
    return {
        "id": str(number),
        "step": number // STEP,
        "group": f"task-{number // GROUP}",
        "reward": ending.reward,
        "messages": messages,
    }


def transcripts(numbers: range) -> Iterator[dict[str, Any]]:
    return map(transcript, numbers)


def write_file(path: Path, count: int) -> None:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in transcripts(range(count)))


def ending_in(page: bytes) -> Ending:
    """Also the proof that a reply holds a transcript through to its last turn."""
    found = [one for one in ENDINGS if one.words.encode() in page]
    if len(found) != 1:
        raise RuntimeError(f"An item should show one transcript's last words, but shows {len(found)}.")
    return found[0]
