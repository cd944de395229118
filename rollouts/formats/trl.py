"""TRL's completion logs: a table per step, with a column per reward function but no total and no weights."""

import itertools
import math
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from rollouts.formats import chat_text, fields, messages, neighbours, trl_logs, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.report import Report
from rollouts.formats.source import File
from rollouts.transcript import Split, Transcript

OWN = {"step", "prompt", "completion", "advantage"}
REFERENCES = ("answer", "solution", "ground_truth", "reference", "target")
FRACTIONS = ("halffloat", "float", "double", "null")
STEP_IN_NAME = re.compile(r"completions_(\d+)\.parquet$")
FIT_FILES, FIT_ROWS = 100, 1024  # Spread over the run, these are plenty to fit a few weights.
ONE_PER_PROMPT = (
    "Some tables have one rollout for each prompt, as “log_unique_prompts” leaves them. The rest of each group is lost."
)
HOW = {
    "unscaled": "The weights were recovered from the advantages, which are not scaled.",
    "scaled": "The weights were recovered from the advantages, which are scaled by a standard deviation.",
    "ratios": "The advantages are scaled by a standard deviation, so they gave only the ratios of the weights; "
    "the largest was set to 1.",
}


def detect(file: File) -> bool:
    names = trl_logs.names(file)
    if "prompt" not in names or "completion" not in names:
        return False
    own = ("step" in names and "advantage" in names) or STEP_IN_NAME.search(file.path)
    # Before they had advantages, the tables had a total or a column per function after these three.
    old = trl_logs.is_wandb(file) and names[:3] == ["step", "prompt", "completion"]
    if not (own or (old and (names[3:] == ["reward"] or "completions" in posixpath.basename(file.path)))):
        return False
    file.source.memo.setdefault(_run(file), []).append(file)
    trl_logs.register(file)
    return True


def _run(file: File) -> tuple[str, str, tuple[str, ...]]:
    """Files in one folder with the same score columns share their weights."""
    kinds = trl_logs.kinds(file)
    scores = [name for name in kinds if kinds[name].startswith((*FRACTIONS, "int", "uint"))]
    return "trl", posixpath.dirname(file.path), tuple(name for name in scores if name not in (*OWN, *REFERENCES))


def read(file: File) -> Iterator[Record]:
    if trl_logs.is_copy(file):
        file.source.report.warn("Some W&B tables only repeat rollouts of other files here, and were passed over.")
        file.source.report.pass_over(file.path)
        return
    memo, run = file.source.memo, _run(file)
    if (run, "weights") not in memo:
        memo[run, "weights"] = _weights(memo[run], run[2], file.source.report)
    named = STEP_IN_NAME.search(file.path)
    step = int(named[1]) if named else trl_logs.step(file)
    split: Split = "evaluation" if trl_logs.is_evaluation(file, step) else "training"
    weights, groups, count = memo[run, "weights"], set(), 0
    for record in values.convert(file, trl_logs.rows(file), lambda row: _record(row, file, weights, step)):
        record.split = split
        groups.add(record.group)
        count += 1
        yield record
    if trl_logs.is_wandb(file) and 1 < count == len(groups):
        file.source.report.warn(ONE_PER_PROMPT)


def _record(row: dict[str, Any], file: File, weights: dict[str, float], step: int | None) -> Record:
    if row["completion"] is None:
        raise Unreadable("This row has no completion.")
    step = values.whole(row.get("step", step), "step")
    scores = {name: values.number(row[name], name) for name in weights}
    # NaN means that the function did not apply.
    paid = [weights[name] * score for name, score in scores.items() if score is not None and weights[name]]
    reference = next((name for name in REFERENCES if name in row), "")
    others = {name: value for name, value in row.items() if name not in (*OWN, *weights, reference)}
    said, was_split = chat_text.conversation(row["prompt"], row["completion"], file.source.report)
    if was_split:
        others |= {"prompt": row["prompt"], "completion": row["completion"]}
    if asked := next((message for message in said if message.role == "user"), None):
        asked.content += messages.parts(_pictures(others.get("image"), file))
    return Record(
        step=step,
        group=f"{step}/{_prompt_key(row)}",
        reward=sum(paid) if paid else None,
        reward_is_derived=True,
        scores=scores,
        advantage=values.number(row.get("advantage"), "advantage"),
        transcript=Transcript(
            said,
            reference=values.text(row.get(reference)),
            metadata=others,
        ),
    )


def _pictures(cell: Any, file: File) -> list[dict[str, Any]]:
    """W&B names them from the run's folder, which is two above its tables."""
    named = [values.mapping(each).get("path") for each in (cell if isinstance(cell, list) else [cell])]
    pictures = neighbours.Pictures()
    return [
        pictures.block(neighbours.find(file, f"../../{path}") or neighbours.find(file, path), path)
        for path in named
        if isinstance(path, str)
    ]


def _prompt_key(row: dict[str, Any]) -> str:
    return fields.fingerprint([row["prompt"], row["image"]] if row.get("image") else row["prompt"])


def _weights(files: list[File], names: tuple[str, ...], report: Report) -> dict[str, float]:
    from rollouts.formats import trl_weights  # Brings in NumPy.

    if not names:
        return {}
    if names == ("reward",) and "advantage" not in trl_logs.kinds(files[0]):
        report.explain_reward("The “reward” column.")
        return {"reward": 1.0}
    groups = [group for file in files[:: math.ceil(len(files) / FIT_FILES)] for group in _groups(file, names)]
    fit = trl_weights.fit(groups)
    # TRL writes rewards as floats, so a column of integers counts only where the advantages show that it does.
    kinds = trl_logs.kinds(files[0])
    likely = [name for name in names if kinds[name].startswith(FRACTIONS)] or list(names)
    if fit is None:
        weights = {name: float(name in likely) for name in names}
        report.explain_reward(f"{_formula(weights)}, with TRL's default weight of 1.")
        report.warn(
            "No reward weights could be recovered from the advantages, so every score column counts once. "
            "If the run used other weights, or a column is not a reward, these rewards are not what it paid."
        )
        return weights

    weights = {}
    for position, (name, weight) in enumerate(zip(names, fit.weights, strict=True)):
        if weight is None and name not in likely:
            weight = 0.0
        elif weight is None:
            # TRL writes the reward functions first, and then any other logged columns.
            weight = float("reward" in name.lower() or any(fit.weights[position:]))
            report.warn(
                f"“{name}” never differs within a group, so the advantages do not show its weight. "
                + ("It was given TRL's default of 1." if weight else "It was left out of the reward.")
            )
        weights[name] = weight
    unused = ", ".join(name for name in names if not weights[name])
    report.explain_reward(f"{_formula(weights)}. {HOW[fit.kind]}" + (f" Not part of it: {unused}." if unused else ""))
    return weights


def _formula(weights: dict[str, float]) -> str:
    terms = [name if weight == 1 else f"{weight:g} × {name}" for name, weight in weights.items() if weight]
    return " + ".join(terms).replace("+ -", "− ")


def _groups(file: File, names: tuple[str, ...]) -> list[list[list[float]]]:
    """Rows of scores and advantage, as the trainer grouped them. A damaged file is reported when it is read."""
    by_prompt: dict[tuple[Any, str], list[list[float | None]]] = {}
    try:
        kinds = trl_logs.kinds(file)
        wanted = [name for name in ("step", "prompt", "image", *names, "advantage") if name in kinds]
        for _, row in itertools.islice(trl_logs.rows(file, wanted), FIT_ROWS):
            if isinstance(row, Unreadable):
                raise row
            numbers = [values.number(row.get(name), name) for name in (*names, "advantage")]
            by_prompt.setdefault((values.text(row.get("step")), _prompt_key(row)), []).append(numbers)
    except Unreadable:
        return []
    size = _group_size([[row[-1] or 0.0 for row in rows] for rows in by_prompt.values()])
    return [
        [
            [score or 0.0 for score in scores] + [advantage]
            for *scores, advantage in rows[start : start + size]
            if advantage is not None and any(score is not None for score in scores)
        ]
        for rows in by_prompt.values()
        for start in range(0, len(rows), size)
    ]


def _group_size(advantages: list[list[float]]) -> int:
    """One prompt can stand for several groups. Groups are of one size, and each one's advantages add up to 0."""
    common = math.gcd(*map(len, advantages))
    for size in range(2, common + 1):
        if common % size == 0 and all(
            abs(sum(each[start : start + size])) < 1e-4 for each in advantages for start in range(0, len(each), size)
        ):
            return size
    return FIT_ROWS
