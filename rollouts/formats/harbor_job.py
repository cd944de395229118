"""Harbor's trials. The `result.json` is what is read, so that a trial which left no trajectory still counts."""

import bisect
import itertools
import posixpath
from collections import deque
from collections.abc import Iterator
from typing import Any

from rollouts.formats import atif, fields, jsonfiles, messages, neighbours, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Transcript

FOLDERS = ("agent", "user-agent", "verifier", "artifacts", "steps")
TEST_OUTPUT_LINES, LINE_LENGTH = 200, 1000


def detect(file: File) -> bool:
    # The job's own result.json has none of these, and a trial's config.json has no task name.
    rows = jsonfiles.first_objects(file)
    if not any(
        {"task_name", "trial_name"} <= row.keys() and row.keys() & {"agent_info", "verifier_result"} for row in rows
    ):
        return False
    # An agent's own logs hold the same episode again, often in another format that is known here.
    for inner in _contents(file):
        inner.claimed = True
    return True


def _contents(file: File) -> Iterator[File]:
    source = file.source
    if "sorted paths" not in source.memo:
        source.memo["sorted paths"] = sorted(source.files)
    paths = source.memo["sorted paths"]
    for folder in FOLDERS:
        prefix = posixpath.join(posixpath.dirname(file.path), folder, "")
        for index in itertools.count(bisect.bisect_left(paths, prefix)):
            if index == len(paths) or not paths[index].startswith(prefix):
                break
            yield source.files[paths[index]]


def read(file: File) -> Iterator[Record]:
    return values.convert(file, jsonfiles.rows(file), lambda result: _record(result, file))


def _record(result: dict[str, Any], file: File) -> Record:
    episode = atif.Episode()
    steps = fields.listed(result.get("step_results"))
    stages = [(values.text(step.get("step_name")), step) for step in steps] or [("", result)]
    said: list[dict[str, Any]] = []
    scores: dict[str, float | None] = {}
    outputs, totals = [], []
    for name, stage in stages:
        folder = f"steps/{name}/" if name else ""
        if name:
            said.append(messages.note(f"The task's part “{name}” starts here."))
            scores |= {f"{name}.{key}": score for key, score in _rewards(stage).items()}
        trajectory, chat = _trajectory(file, folder, episode)
        totals.append(values.mapping(trajectory.get("final_metrics")).get("total_completion_tokens"))
        said += chat
        if output := _test_output(neighbours.find(file, f"{folder}verifier/test-stdout.txt"), episode):
            outputs.append(f"{name}:\n{output}" if name else output)
    for unread in _contents(file):
        if unread not in episode.files:
            file.source.report.pass_over(unread.path)

    rewards = _rewards(result)
    key = "reward" if "reward" in rewards else next(iter(rewards), "")
    if key:
        file.source.report.explain_reward(f"“{key}” among the verifier's rewards in result.json.")
    counted = (values.mapping(stage.get("agent_result")).get("n_output_tokens") for _, stage in stages)
    kept = ("task_name", "source", "task_checksum", "agent_info", "started_at", "finished_at")
    return Record(
        id=values.label(result.get("trial_name"), "trial_name"),
        split="evaluation",
        group=values.label(result.get("task_name"), "task_name"),
        reward=rewards.get(key),
        scores=scores | ({} if list(rewards) == ["reward"] else rewards),
        tokens=fields.total(counted) or fields.total(episode.tokens) or fields.total(totals),
        environment=values.text(result.get("source")),
        transcript=Transcript(
            messages.parse(said),
            error=next(filter(None, map(_exception, [result, *steps])), episode.error),
            explanation="\n\n".join(outputs),
            metadata=fields.filled({name: result.get(name) for name in kept}),
        ),
    )


def _trajectory(result: File, folder: str, episode: atif.Episode) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """And its messages."""
    if (file := neighbours.find(result, f"{folder}agent/trajectory.json")) is None:
        episode.error = "The trial has no agent/trajectory.json."
        result.source.report.warn("Some trials have no agent/trajectory.json, so there is nothing to read in them.")
        return {}, []
    episode.files.add(file)
    try:
        trajectory = neighbours.document(file)
        return trajectory, episode.chat(file, trajectory)
    except Unreadable as error:
        raise Unreadable(f"Its trajectory, “{file.path}”, cannot be read. {error}") from error


def _rewards(stage: dict[str, Any]) -> dict[str, float | None]:
    rewards = values.mapping(values.mapping(stage.get("verifier_result")).get("rewards"))
    return {name: values.number(value, name) for name, value in rewards.items()}


def _test_output(file: File | None, episode: atif.Episode) -> str:
    """The end, where test runners put their summary."""
    if file is None:
        return ""
    episode.files.add(file)
    with file.text() as stream:
        lines = deque(iter(lambda: stream.readline(LINE_LENGTH), ""), TEST_OUTPUT_LINES + 1)
    if len(lines) > TEST_OUTPUT_LINES:
        lines[0] = "[Earlier lines are left out.]\n"
    return "".join(lines).encode(errors="backslashreplace").decode().strip()


def _exception(stage: dict[str, Any]) -> str:
    failure = values.mapping(stage.get("exception_info"))
    return ": ".join(values.text(failure[key]) for key in ("exception_type", "exception_message") if failure.get(key))
