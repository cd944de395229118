"""How often the assistant lists a wanted passage in its top five, and how long search takes.

    python benchmarks/assistant.py CORPUS [--set held-out] [--address URL --model NAME]

The questions and the wanted addresses in assistant_questions.jsonl are model-labelled.
"""

import argparse
import json
import time
from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path

from scipy.stats import binomtest

from rollouts.assistant.answers import Link, answer
from rollouts.assistant.client import Connection
from rollouts.formats.reading import read_path
from rollouts.formats.report import Report
from rollouts.transcript import Message, Text, ToolCall
from rollouts.viewer.guide import Guide

QUESTIONS = Path(__file__).with_name("assistant_questions.jsonl")
TOP = 5


@cache
def messages_of(path: Path, index: int) -> list[Message]:
    return next(islice(read_path(path, Report()), index, None)).transcript.messages


def measure(corpus: Path, rows: list[dict], connection: Connection | None) -> None:
    hits: Counter[str] = Counter()
    for row in rows:
        messages = messages_of(corpus / row["file"], row["rollout"])

        def has(links: list[Link], top: int = TOP, wanted: list[str] = row["wanted"]) -> bool:
            return any(link.place.address in wanted for link in links[:top])

        searched = answer(messages, Guide(), row["question"]).found
        marks = {"search, top five": has(searched), "search, first": has(searched, 1)}
        note = ""
        if connection:
            started = time.perf_counter()
            both = answer(messages, Guide(), row["question"], connection)
            marks |= {"model, top five": has(both.picked), "as listed, top five": has(both.picked + both.found)}
            troubles = [trouble.name for trouble in both.troubles]
            note = f"{len(both.picked)} kept, {both.dropped} dropped, {troubles}, {time.perf_counter() - started:.0f} s"
        hits.update({name: int(hit) for name, hit in marks.items()})
        print(*("+" if hit else "-" for hit in marks.values()), row["question"], note, flush=True)
    for name, count in hits.items():
        low, high = binomtest(count, len(rows)).proportion_ci(method="wilson")
        print(f"{name}: {count} of {len(rows)} (95% interval {low:.0%} to {high:.0%})")


def speed() -> None:
    def step(number: int, output: str) -> list[Message]:
        call = ToolCall(str(number), "bash", {"command": f"cat tests/test_{number}.py"})
        return [Message("assistant", [Text("Let me look.")], [call]), Message("tool", [Text(output)], [], call.id)]

    line = "tests/test_sum.py::test_adds_two_numbers PASSED\n"
    shapes = {
        "7,000 turns": [message for number in range(7000) for message in step(number, line * 5)],
        "10 MB output": step(0, line * (10_000_000 // len(line))),
    }
    for name, messages in shapes.items():
        started = time.process_time()
        answer(messages, Guide(), "Where did it look at the tests?")
        print(f"{name}: {time.process_time() - started:.2f} s of processor time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set", choices=["tuning", "held-out", "later"], default="held-out")
    parser.add_argument("--every", type=int, default=1, help="Take every nth question.")
    parser.add_argument("--address", help="Of an OpenAI-compatible endpoint.")
    parser.add_argument("--model", default="")
    parser.add_argument("--context", type=int, default=8192)
    parser.add_argument("--requests", type=int, default=8, help="At most, for one question.")
    options = parser.parse_args()
    rows = [row for row in map(json.loads, QUESTIONS.read_text().splitlines()) if row["set"] == options.set]
    connection = options.address and Connection(
        options.address, options.model, "", options.context, seconds=120, most_requests=options.requests, at_once=1
    )
    measure(options.corpus, rows[:: options.every], connection)
    if not connection:
        speed()


if __name__ == "__main__":
    main()
