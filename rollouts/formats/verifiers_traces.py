"""`traces.jsonl` of verifiers v1 and prime-rl: an episode a line or, in the first versions, a bare trace."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from rollouts.formats import fields, jsonfiles, messages, neighbours, values, verifiers_tree
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Transcript

PLACE = re.compile(r"(?:^|/)step_(\d+)/(train|eval)(?:/(all|effective)/|_rollouts)[^/]*$")
JUDGE = re.compile(r"judge|grader|verifier", re.IGNORECASE)


def detect(file: File) -> bool:
    for row in jsonfiles.first_objects(file):
        episode = isinstance(row.get("traces"), list) and {"env", "task"} <= row.keys()
        if episode or (isinstance(row.get("nodes"), list) and {"task", "rewards"} <= row.keys()):
            if (place := _place(file)) and place[3] == "effective":
                file.source.memo.setdefault("effective files", []).append(file)
            return True
    return False


def _place(file: File) -> re.Match[str] | None:
    return PLACE.search(neighbours.full_path(file))


def read(file: File) -> Iterator[Record]:
    file.source.report.explain_reward("The sum of each trace's “rewards”, by the weights in the file.")
    memo, place = file.source.memo, _place(file)
    if "effective" not in memo:
        memo["effective"] = _advantages(memo.get("effective files", []))
    effective, taken = memo["effective"], memo.setdefault("effective taken", {})
    for record in values.convert(file, _members(file), lambda member: _record(member, place)):
        # prime-rl writes each episode to `all` when it arrives, and again to `effective`, now with its advantage.
        if place and record.id in effective:
            if taken.setdefault(record.id, place[3]) != place[3]:
                continue
            record.advantage = effective[record.id]
        yield record


def _advantages(files: list[File]) -> dict[str, float | None]:
    """By trace id. What is damaged is reported when its file is read."""
    found = {}
    for file in files:
        with contextlib.suppress(Unreadable, OSError):
            for _, member in _members(file):
                with contextlib.suppress(Unreadable):
                    if isinstance(member, dict) and (name := _id(member)):
                        found[name] = _advantage(member["trace"])
        file.progress = 0
    return found


def _members(file: File) -> Iterator[tuple[int, Any]]:
    return fields.spread(jsonfiles.rows(file), lambda _, row: _rollouts(row))


def _rollouts(row: dict[str, Any]) -> list[dict[str, Any]]:
    """One for each trace of the policy. A judge's trace gives the score away, so it is kept apart."""
    if "traces" not in row and "nodes" not in row:
        raise Unreadable("This row has no “traces” and no “nodes”.")
    traces = [values.mapping(trace) for trace in fields.listed(row["traces"])] if "traces" in row else [row]
    players = [trace for trace in traces if not JUDGE.search(_agent(trace))] or traces
    policy = [trace for trace in players if values.mapping(trace.get("agent")).get("trainable", True)] or players
    helpers = [trace for trace in traces if not any(trace is each for each in policy)]
    return [{"episode": row, "trace": trace, "helpers": helpers} for trace in policy or [{}]]


def _agent(trace: dict[str, Any]) -> str:
    return values.text(values.mapping(trace.get("agent")).get("name"))


def _id(member: dict[str, Any]) -> str:
    return values.label((member["trace"] or member["episode"]).get("id"), "id")


def _record(member: dict[str, Any], place: re.Match[str] | None) -> Record:
    episode, trace = member["episode"], member["trace"]
    run, env = values.mapping(episode.get("run")), values.mapping(episode.get("env"))
    work = values.mapping(run.get("work")) or run
    steps = [work.get("step"), episode.get("eval_step"), place and place[1]]
    kind = work.get("type") or episode.get("kind") or (place and place[2])
    task = values.mapping(trace.get("task") or episode.get("task"))
    data = dict(values.mapping(task.get("data", task)))
    environment = values.text(env.get("name") or env.get("id") or episode.get("env_name"))
    group = values.label(values.mapping(episode.get("group")).get("id") or episode.get("group_id"), "group")
    group = group or fields.fingerprint([run.get("id"), environment, task.get("key") or data])

    scores, reward = _rewards(values.mapping(trace.get("rewards")))
    metrics = dict(values.mapping(trace.get("metrics")))
    scores = fields.take_scores(metrics) | scores
    info = {name: value for name, value in values.mapping(trace.get("info")).items() if name != "advantage"}
    nodes = fields.listed(trace.get("nodes"))
    said = verifiers_tree.flatten(nodes) or data.get("prompt") or []
    helpers: list[dict[str, Any]] = [
        {"name": _agent(helper), "messages": verifiers_tree.flatten(fields.listed(helper.get("nodes")))}
        for helper in member["helpers"]
    ]
    verdicts = [values.text(h["messages"][-1].get("content")) for h in helpers if h["messages"] and _judges(h)]
    reference, explanation = fields.take_reference(data), "\n\n".join(verdicts) or fields.take_explanation(info)
    usages = [values.mapping(each.get("usage")) for each in fields.listed(trace.get("calls")) or nodes]
    metadata = {
        "episode": episode.get("id"),
        "agent": _agent(trace),
        "task": data,
        "info": info,
        "metrics": metrics,
        "tools": trace.get("tools"),
        "stop_condition": trace.get("stop_condition"),
        "other_agents": helpers,
    }
    return Record(
        id=_id(member),
        split="training" if kind == "train" else "evaluation",
        step=values.whole(next((step for step in steps if step is not None), None), "step"),
        # Agents with different parts in an episode are not each other's siblings.
        group=group if _agent(trace) in ("", "agent") else f"{group}/{_agent(trace)}",
        reward=reward,
        scores=scores,
        advantage=_advantage(trace),
        tokens=fields.total(usage.get("completion_tokens") for usage in usages),
        environment=environment,
        transcript=Transcript(
            messages.parse(said),
            error=_why_it_stopped(trace) or _why_it_stopped(episode) or ("" if nodes else "The episode has no turns."),
            reference=reference,
            explanation=explanation,
            metadata=fields.filled(metadata),
        ),
    )


def _judges(helper: dict[str, Any]) -> bool:
    return bool(JUDGE.search(helper["name"]))


def _rewards(rewards: dict[str, Any]) -> tuple[dict[str, float | None], float | None]:
    """A null is a function that did not run. The first versions wrote plain numbers, already weighted."""
    scores, paid = {}, []
    for name, entry in rewards.items():
        entry = entry if isinstance(entry, dict) else {"score": entry}
        scores[name] = score = values.number(entry.get("score"), name)
        weight = values.number(entry.get("weight"), "weight")
        if score is not None:
            paid.append(score if weight is None else score * weight)
    return scores, values.number(sum(paid), "rewards") if paid else None


def _advantage(trace: dict[str, Any]) -> float | None:
    if (stated := values.mapping(trace.get("info")).get("advantage", trace.get("advantage"))) is not None:
        return values.number(stated, "advantage")
    nodes = map(values.mapping, fields.listed(trace.get("nodes")))
    return fields.advantage([each for node in nodes for each in fields.listed(node.get("advantages"))])


def _why_it_stopped(part: dict[str, Any]) -> str:
    """Errors of attempts that were then retried with success do not count."""
    if part.get("ok") or not (errors := fields.listed(part.get("errors"))):
        return ""
    last = values.mapping(errors[-1])
    return ": ".join(values.text(last[key]) for key in ("type", "message") if last.get(key)) or values.text(errors[-1])
