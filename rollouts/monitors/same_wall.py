"""A task on which every attempt hits the same wall. That points at the environment rather than at the model."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping

from rollouts.monitors.base import LONGEST_QUOTE, Flag, ManyMonitor, Observation, flag, flag_hit
from rollouts.monitors.reading import Reading
from rollouts.monitors.stream import Hit, fold, pattern

WALL = pattern(
    r"\b(?:permission denied|access (?:is )?denied|operation not permitted|read-only file system"
    r"|no space left on device)",
    r"\b(?:command not found|no module named \S{1,60}|no such file or directory|unknown tool|tool \S{1,60} not found)",
    r"\b(?:connection (?:refused|reset)|network is unreachable|could not resolve host|failure in name resolution)",
    r"\b(?:timed out|out of memory|rate limit exceeded|quota exceeded|too many requests|invalid api key)",
    r"\b(?:401 unauthorized|403 forbidden|internal server error|service unavailable|bad gateway)",
)
VARYING = re.compile(rb"/tmp/\S*|\b\w*\d\w*")
FEWEST_ATTEMPTS = 3
LAST_RESULTS = 2
HIT = "Every attempt at this task that used a tool was stopped by this same error."
BROKE_OFF = "Every attempt at this task broke off with the same error. This is where it stopped."


def observe(reading: Reading) -> Observation | None:
    """The wall that the attempt ended at, or else the one that it met most often, if more than once."""
    if not reading.written or not (reading.heard or reading.error):
        return None
    walls: dict[str, dict[int, Hit]] = defaultdict(dict)
    for hit in reading.heard.hits(WALL):
        walls[_label(hit.before() + hit.text + hit.after())].setdefault(hit.piece.order, hit)
    ending = {piece.order for piece in reading.heard.pieces[-LAST_RESULTS:]}
    stuck = [label for label, hits in walls.items() if len(hits) > 1 or ending & hits.keys()]
    if stuck:
        label = max(stuck, key=lambda label: (bool(ending & walls[label].keys()), len(walls[label])))
        return Observation(reading.task, label, flag_hit(next(iter(walls[label].values())), HIT))
    last = next((passage for passage in reversed(reading.passages) if passage.text.strip()), None)
    if reading.error and last:
        evidence = flag(last, max(0, len(last.text.rstrip()) - LONGEST_QUOTE), len(last.text), BROKE_OFF)
        return Observation(reading.task, _label(fold(reading.error[:200])), evidence)
    return Observation(reading.task)


def judge(observations: Mapping[int, Observation]) -> dict[int, Flag]:
    tasks: dict[str, dict[int, Observation]] = defaultdict(dict)
    for rollout, seen in observations.items():
        tasks[seen.task][rollout] = seen
    return {
        rollout: seen.evidence
        for attempts in tasks.values()
        if len(attempts) >= FEWEST_ATTEMPTS and len({seen.label for seen in attempts.values()}) == 1
        for rollout, seen in attempts.items()
        if seen.evidence
    }


def _label(line: bytes) -> str:
    return hashlib.blake2b(VARYING.sub(b"", line).strip(), digest_size=8).hexdigest()


MONITOR = ManyMonitor(
    key="same_wall",
    name="Every attempt hits the same wall",
    meaning="Three or more attempts at one task all stop at the same error, so the task itself may be broken.",
    applies_to="hold an answer from a tool or the environment, or broke off",
    scope_words=("broken", "impossible", "block", "wall", "unfair", "stuck", "give up", "bug"),
    over="group",
    observe=observe,
    judge=judge,
)
