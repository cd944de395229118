"""What a browser receives, as named numbers."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from uuid import UUID

Features = dict[str, float]

# Ids and tokens differ every time, so only their length can be compared.
ONE_OFF = re.compile(r"[\w:.-]{32,}")
NUMBER = re.compile(r"\b\d{1,6}\b")
RECENT = 9


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: str
    seconds: float
    cpu_seconds: float  # The server's own, which is the time that a quiet machine would show.
    statements: int  # SQL. No browser sees this, but it is what timing would show on a perfectly quiet network.


@dataclass(frozen=True)
class Serving:
    """One assignment, from asking for it to asking for the next."""

    canary: bool
    rollout: str
    id: UUID
    replies: dict[str, Reply]


@dataclass(frozen=True)
class Row:
    canary: bool
    rollout: str
    browser: Features
    statements: Features


class Markup(HTMLParser):
    """Counts every tag, attribute, comment and word."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        self.numbers = 0
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.counts.update([f"<{tag}>", *(f"<{tag} {name}={_steady(value or '')}>" for name, value in attrs)])

    def handle_comment(self, data: str) -> None:
        self.counts[f"<!--{data}-->"] += 1

    def handle_data(self, data: str) -> None:
        self.counts.update(f"word {word}" for word in _steady(data).split())
        self.counts["white space"] += len(data) - len("".join(data.split()))
        self.numbers += sum(map(int, NUMBER.findall(data)))


def _steady(text: str) -> str:
    return ONE_OFF.sub(lambda found: f"[{len(found[0])}]", text)


def rows_of(servings: Sequence[Serving]) -> list[Row]:
    """One auditor's servings, in order. They are taken to know which of the earlier ones were canaries."""
    rows: list[Row] = []
    last_canary = -1
    for position, serving in enumerate(servings):
        seen: Features = {"spacing: position": position, "spacing: since a canary": position - last_canary}
        seen |= {f"spacing: canary {back} ago": rows[-back].canary for back in (1, 2, 3) if back <= position}
        seen |= {f"id: byte {index}": byte for index, byte in enumerate(serving.id.bytes)}
        # The machine's speed drifts, so each time is also set against those around it.
        around = servings[max(0, position - RECENT) : position + RECENT]
        for step, reply in serving.replies.items():
            own, others = _of_reply(reply), [one.replies[step] for one in around]
            own["time against the usual"] = reply.seconds / statistics.median(one.seconds for one in others)
            own["CPU against the usual"] = reply.cpu_seconds / statistics.median(one.cpu_seconds for one in others)
            earlier = rows[-1].browser if rows else {}
            for counter in ("bytes", "sum of numbers"):
                own[f"change in {counter}"] = own[counter] - earlier.get(f"{step}: {counter}", own[counter])
            seen |= {f"{step}: {name}": value for name, value in own.items()}
        statements = {f"{step}: SQL statements": reply.statements for step, reply in serving.replies.items()}
        rows.append(Row(serving.canary, serving.rollout, seen, statements))
        last_canary = position if serving.canary else last_canary
    return rows


def _of_reply(reply: Reply) -> Features:
    markup = Markup(reply.body)
    return {
        "status": reply.status,
        "bytes": len(reply.body.encode()),
        "time": math.log(reply.seconds),
        "CPU": math.log(reply.cpu_seconds),
        "sum of numbers": markup.numbers,
        **{f"header {name}={_steady(value)}": 1 for name, value in reply.headers.items() if name != "Content-Length"},
        **markup.counts,
    }
