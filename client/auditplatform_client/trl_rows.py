"""One batch of GRPO completions as native rollouts. Plain data only, so that it needs no PyTorch."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from auditplatform_client.rows import plain

REFERENCES = ("answer", "solution", "ground_truth", "reference", "target")
LONGEST_COLUMN = 200


class Sample(NamedTuple):
    prompt: Any
    completion: Any
    tokens: int
    advantage: float
    scores: Sequence[float]  # One for each reward function.
    columns: Mapping[str, Any]  # Of the data set.
    extras: Mapping[str, Any]  # From `log_extra`.


def rollouts_of(
    samples: Sequence[Sample],
    *,
    names: Sequence[str],
    weights: Sequence[float],
    group_size: int,
    step: int,
    split: str,
    batch: int,
    environment_column: str | None = None,
) -> list[dict[str, Any]]:
    """`samples` are those of all processes in order, since a group can span them. `batch` counts within the step."""
    # Two lambdas have one name, and neither score may be lost.
    names = [name if name not in names[:index] else f"{name} ({index + 1})" for index, name in enumerate(names)]
    rollouts = [_rollout(sample, names, weights, environment_column) for sample in samples]
    # A run that resumes repeats steps. The same rollouts get the same ids; other ones are kept, in groups of their own.
    digest = hashlib.sha256(json.dumps([batch, rollouts], default=plain).encode()).hexdigest()[:10]
    for index, rollout in enumerate(rollouts):
        group = f"{step}/{digest}/{index // group_size}"
        rollout.update(id=f"{step}/{digest}/{index}", group=group, step=step, split=split)
    return rollouts


def _rollout(sample: Sample, names: Sequence[str], weights: Sequence[float], column: str | None) -> dict[str, Any]:
    # NaN means that the function did not apply.
    paid = [weight * score for weight, score in zip(weights, sample.scores) if not math.isnan(score)]
    known = {**sample.columns, **sample.extras}
    reference = next((name for name in REFERENCES if name in known), "")
    short = {name: value for name, value in sample.columns.items() if len(str(value)) <= LONGEST_COLUMN}
    # The assistant's turns in a prompt are examples, and not the policy's work.
    prompt = [
        {**turn, "given": True} if turn["role"] == "assistant" else turn for turn in _turns(sample.prompt, "user")
    ]
    return {
        "environment": sample.columns[column] if column else None,
        "messages": prompt + _turns(sample.completion, "assistant"),
        "reward": sum(paid) if paid else None,
        "scores": {name: None if math.isnan(score) else score for name, score in zip(names, sample.scores)},
        "advantage": sample.advantage,
        "tokens": sample.tokens,
        "reference": known.get(reference),
        "metadata": {name: value for name, value in {**short, **sample.extras}.items() if name != reference},
    }


def _turns(said: Any, role: str) -> list[dict[str, Any]]:
    return [{"role": role, "content": said}] if isinstance(said, str) else list(said)
