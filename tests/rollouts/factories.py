from collections.abc import Callable
from uuid import uuid4

from rollouts.actions import add_rollouts
from rollouts.formats import Record
from rollouts.models import RunPart
from rollouts.transcript import Message, Text, Transcript
from scopes.models import Environment


def make_record(id: str, answer: str = "Four.", question: str = "What is 2 + 2?", **fields) -> Record:
    messages = [Message("user", [Text(question)]), Message("assistant", [Text(answer)])]
    return Record(id=id, transcript=Transcript(messages), **fields)


def make_run(
    environment: Environment,
    count: int = 30,
    steps: int | None = 10,
    reward: Callable[[int], float | None] | None = lambda i: float(i % 2),
    name: str | None = None,
    start: int = 0,
) -> RunPart:
    """Rollouts `r<start>` onwards, spread evenly over steps that count from 1, with one group a step.

    With the same `name` and a `start`, later arrivals are added, and their steps go on at the same pace.
    """
    records = []
    for i in range(start, start + count):
        step = None if steps is None else 1 + i * steps // count
        records.append(
            make_record(
                f"r{i}",
                question=f"What is {i} + {i}?",
                answer=f"Answer number {i}: it is {2 * i}.",
                step=step,
                group="" if step is None else f"g{step}",
                reward=reward(i) if reward else None,
            )
        )
    run_name = name or f"run-{uuid4().hex[:8]}"
    return add_rollouts(actor=None, environment=environment, run_name=run_name, records=records).part
