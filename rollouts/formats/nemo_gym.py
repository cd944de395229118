"""NeMo Gym's collected rollouts: a Responses request, its response and whatever the verifier returned."""

import itertools
from collections.abc import Iterator
from typing import Any

from rollouts.formats import fields, jsonfiles, messages, responses, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Transcript

OWN = {"responses_create_params", "response", "reward", "reward_components", "error"}
LONGEST_TOKEN = 8  # Characters, on average. English has about 4.


def detect(file: File) -> bool:
    # Gym's task files have the request alone.
    rows = jsonfiles.first_objects(file)
    return any({"responses_create_params", "response"} <= row.keys() for row in rows)


def read(file: File) -> Iterator[Record]:
    file.source.report.explain_reward("The “reward” field.")
    return values.convert(file, jsonfiles.rows(file), lambda row: _record(row, file.path))


def _record(row: dict[str, Any], path: str) -> Record:
    request, response = row.get("responses_create_params"), values.mapping(row.get("response"))
    if not isinstance(request, dict):
        raise Unreadable("This row has no “responses_create_params”.")
    asked = request.get("input")
    prompt = [{"role": "user", "content": asked}] if isinstance(asked, str) else fields.listed(asked)
    system = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
    output = _items(fields.listed(response.get("output")))
    if prompt and output[: len(prompt)] == prompt:
        output = output[len(prompt) :]  # Some agents return the whole conversation.
    answer = responses.as_chat(output)

    others = {name: value for name, value in row.items() if name not in OWN}
    checks = values.mapping(others.get("verifier_metadata"))
    reference = fields.take_reference(others) or fields.take_reference(response) or fields.take_reference(dict(checks))
    explanation = fields.take_explanation(others)
    scores = _scores(row, others)
    environment = values.text(values.mapping(row.get("agent_ref")).get("name"))
    task = values.label(row.get("_ng_task_index", row.get("task_idx")), "_ng_task_index") or fields.fingerprint(request)
    return Record(
        split="evaluation",
        group=f"{path}/{task}",
        reward=values.number(row.get("reward"), "reward"),
        scores=scores,
        tokens=_tokens(response, answer),
        environment=environment,
        transcript=Transcript(
            messages.parse(system + messages.given(responses.as_chat(prompt)) + answer),
            error=_why_it_stopped(row, response) or ("" if output else "The response has no output."),
            reference=reference,
            explanation=explanation,
            metadata=fields.filled(others | {"model": response.get("model"), "tools": request.get("tools")}),
        ),
    )


def _items(output: list[Any]) -> list[Any]:
    """Some agents write the whole state after each turn, as a list of lists. Only what each one adds is taken."""
    if not all(isinstance(state, list) for state in output):
        return output
    items: list[Any] = []
    states: list[list[Any]] = [[], *output]
    for before, state in itertools.pairwise(states):
        pairs = zip(before, state, strict=False)
        items += state[sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)) :]
    return items


def _tokens(response: dict[str, Any], answer: list[dict[str, Any]]) -> int | None:
    """Older agents report only their last call's usage. A count far too small for the text is not used."""
    count = fields.total([values.mapping(response.get("usage")).get("output_tokens")])
    turns = [turn for turn in answer if turn.get("role") == "assistant"]
    if count is None or len(turns) < 2:
        return count
    written = sum(
        len(values.text(values.mapping(piece).get("text") or values.mapping(piece).get("arguments")))
        for turn in turns
        for piece in turn["content"] + turn["tool_calls"]
    )
    return count if written <= LONGEST_TOKEN * count else None


def _scores(row: dict[str, Any], others: dict[str, Any]) -> dict[str, float | None]:
    if components := values.mapping(row.get("reward_components")):
        for name in components:
            others.pop(name, None)
        return {name: values.number(value, name) for name, value in components.items()}
    # Verifiers return typed fields, so here a whole number or a text is a fact, such as a position or an answer.
    graded = values.mapping(values.mapping(others.get("metadata")).get("verifier_result")).get("rewards")
    candidates = {
        name: value
        for name, value in (values.mapping(graded) | others).items()
        if name != "reward" and (isinstance(value, float | bool) or fields.SCORE.search(name))
    }
    scores = fields.take_scores(candidates)
    for name in scores:
        others.pop(name, None)
    return scores


def _why_it_stopped(row: dict[str, Any], response: dict[str, Any]) -> str:
    if error := response.get("error") or row.get("error"):
        return values.text(values.mapping(error).get("message") or error)
    if reason := values.mapping(response.get("incomplete_details")).get("reason"):
        return f"The response is incomplete: {values.text(reason)}."
    flags = ("context_length_exceeded_error", "memory_limit_exceeded_error", "agent_timeout_error")
    return next(
        (f"{flag.removesuffix('_error').replace('_', ' ').capitalize()}." for flag in flags if row.get(flag)), ""
    )
