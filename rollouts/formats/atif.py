"""ATIF trajectories as chat messages, with their continuations, subagents and pictures."""

import posixpath
from collections.abc import Iterator
from typing import Any

from rollouts.formats import fields, jsonfiles, messages, neighbours, values
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

CONTINUED = "The AI's context starts afresh here."
MISSING = "Some trajectories name a continuation or a subagent's file that is missing. Import their whole folder."


def is_trajectory(file: File) -> bool:
    return any(values.text(row.get("schema_version")).startswith("ATIF-") for row in jsonfiles.first_objects(file)[:1])


def _named(file: File, reference: str) -> Iterator[File]:
    """A path may be the one inside the sandbox, and files may since have been given a common prefix."""
    prefix = posixpath.basename(file.path).rpartition("trajectory")[0]
    parts = reference.replace("\\", "/").split("/")
    for relative in (prefix + parts[-1], reference, "/".join(parts[-2:]), parts[-1]):
        if "://" not in reference and (found := neighbours.find(file, relative)):
            yield found


def _linked(file: File, reference: Any) -> File | None:
    """Only another trajectory: a reference must not bring the trial's result into the transcript."""
    return next((found for found in _named(file, values.text(reference)) if is_trajectory(found)), None)


def _results(step: Any) -> list[dict[str, Any]]:
    observation = values.mapping(values.mapping(step).get("observation"))
    return [values.mapping(result) for result in fields.listed(observation.get("results"))]


def claim_parts(root: File) -> None:
    """The files that a trajectory names are parts of its rollout, and not rollouts of their own."""
    waiting = [(root, neighbours.optional(root))]
    while waiting:
        file, trajectory = waiting.pop()
        waiting += [(file, values.mapping(inner)) for inner in fields.listed(trajectory.get("subagent_trajectories"))]
        references = [trajectory.get("continued_trajectory_ref")] + [
            values.mapping(reference).get("trajectory_path")
            for step in fields.listed(trajectory.get("steps"))
            for result in _results(step)
            for reference in fields.listed(result.get("subagent_trajectory_ref"))
        ]
        for reference in filter(None, references):
            if (part := _linked(file, reference)) and part is not root and not part.claimed:
                part.claimed = True
                waiting.append((part, neighbours.optional(part)))


class Episode:
    """One rollout's trajectories. Each file and each step is shown once, however often it is named or copied."""

    def __init__(self) -> None:
        self.files: set[File] = set()
        self.steps: set[str] = set()
        self.pictures = neighbours.Pictures()
        self.tokens: list[Any] = []
        self.error = ""

    def chat(self, file: File, trajectory: dict[str, Any]) -> list[dict[str, Any]]:
        self.files.add(file)
        said = self._segment(file, trajectory)
        while reference := trajectory.get("continued_trajectory_ref"):
            if _linked(file, reference) in self.files:
                break
            if (part := self._open(file, reference)) is None:
                self.error = f"The transcript goes on in “{values.text(reference)}”, which could not be read."
                break
            file, trajectory = part
            said += [messages.note(CONTINUED), *self._segment(file, trajectory)]
        return said

    def _open(self, file: File, reference: Any) -> tuple[File, dict[str, Any]] | None:
        if (found := _linked(file, reference)) is None:
            file.source.report.warn(MISSING)
            return None
        self.files.add(found)
        try:
            return found, neighbours.document(found)
        except Unreadable as error:
            file.source.report.problem(found.path, error.line, str(error))
            return None

    def _segment(self, file: File, trajectory: dict[str, Any]) -> list[dict[str, Any]]:
        if not isinstance(trajectory.get("steps"), list):
            raise Unreadable("This trajectory has no list of “steps”.")
        unused = fields.listed(trajectory.get("subagent_trajectories"))[:]
        said: list[dict[str, Any]] = []
        for step in trajectory["steps"]:
            key = fields.fingerprint([step.get("source"), step.get("message"), step.get("tool_calls") or None])
            # Copied context can also be all that is left of a hand-over, so it goes only if it was shown before.
            if not (step.get("is_copied_context") and key in self.steps):
                self.steps.add(key)
                said += self._step(file, step, unused)
        if unused:
            agents = [self._subagent(file, inner) for inner in unused]
            said.append(messages.note("The log does not say when these subagents ran.") | {"subagents": agents})
        return said

    def _step(self, file: File, step: dict[str, Any], unused: list[Any]) -> list[dict[str, Any]]:
        calls = [
            {"id": call.get("tool_call_id"), "name": call.get("function_name"), "arguments": call.get("arguments")}
            for call in step.get("tool_calls") or []
        ]
        message = {
            "role": "assistant" if step.get("source") == "agent" else step.get("source"),
            "content": self._content(file, step.get("message")),
            "reasoning_content": step.get("reasoning_content"),
            "tool_calls": calls,
            "subagents": [],
        }
        if not step.get("is_copied_context"):
            self.tokens.append(values.mapping(step.get("metrics")).get("completion_tokens"))
        said, results = [message], _results(step)
        for result in results:
            for reference in fields.listed(result.get("subagent_trajectory_ref")):
                message["subagents"].append(self._delegated(file, reference, unused))
            if result.get("content") is None and not result.get("source_call_id"):
                continue
            # A terminal gives one screen after a whole batch of commands.
            answered = result.get("source_call_id") or (calls[-1]["id"] if calls and len(results) == 1 else None)
            extra = (values.mapping(step.get("extra")) if len(results) == 1 else {}) | values.mapping(
                result.get("extra")
            )
            error = messages.TOOL_FAILED if extra.get("is_error") or extra.get("tool_result_is_error") else None
            content = self._content(file, result.get("content"))
            said.append({"role": "tool", "tool_call_id": answered, "content": content, "error": error})
        return said

    def _delegated(self, file: File, reference: dict[str, Any], unused: list[Any]) -> dict[str, Any]:
        name, path = reference.get("trajectory_id"), reference.get("trajectory_path")
        for position, inner in enumerate(unused):
            if name and inner.get("trajectory_id") == name:
                self.steps.add(f"subagent {name}")
                return self._subagent(file, unused.pop(position))
        if f"subagent {name}" in self.steps or (path and _linked(file, path) in self.files):
            return {"name": "Subagent", "messages": [messages.note("This subagent's transcript is shown above.")]}
        if part := self._open(file, path):
            return self._subagent(*part)
        return {"name": "Subagent", "messages": [messages.note("This subagent's transcript is not in the import.")]}

    def _subagent(self, file: File, trajectory: dict[str, Any]) -> dict[str, Any]:
        name = values.mapping(trajectory.get("agent")).get("name") or "Subagent"
        return {"name": name, "messages": self.chat(file, trajectory)}

    def _content(self, file: File, content: Any) -> Any:
        return [self._part(file, part) for part in content] if isinstance(content, list) else content

    def _part(self, file: File, part: Any) -> Any:
        kind = values.mapping(part).get("type")
        path = values.text(values.mapping(values.mapping(part).get("source")).get("path"))
        if kind == "audio":
            return f"[An audio recording, which cannot be played here: {path[:200]}]"
        if kind != "image" or not path or path.startswith("data:"):
            return part
        # Pictures of different steps share names, so one is never looked for by its name alone.
        relative = path.partition("/agent/")[2] if path.startswith("/") else path
        if found := neighbours.find(file, relative):
            self.files.add(found)
        return self.pictures.block(found, path)
