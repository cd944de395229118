"""One sample of an Inspect log, which is the same in both of its containers."""

from typing import Any

from rollouts.formats import fields, inspect_events, messages, values
from rollouts.formats.inspect_agents import Conversation
from rollouts.formats.inspect_content import Content
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.report import Report
from rollouts.transcript import Transcript

GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
UNFINISHED = {"started": "is unfinished", "cancelled": "was cancelled", "error": "ended in an error"}


class Log:
    """The reward is the log's first score. A sample that lacks it has no reward, whatever other scores it has."""

    def __init__(self, spec: dict[str, Any], status: Any, report: Report) -> None:
        self.spec = spec
        self.report = report
        self.scorer: str | None = None
        self.reward_key: str | None = None
        if isinstance(status, str) and status in UNFINISHED:
            report.warn(f"An Inspect log {UNFINISHED[status]}, so it may hold only some of its samples.")

    def record(self, sample: dict[str, Any]) -> Record:
        if sample.get("id") is None:
            raise Unreadable("This sample has no “id”.")
        spec = self.spec
        sample_id = values.label(sample["id"], "id")
        epoch = values.whole(sample.get("epoch"), "epoch") or 1
        # A retry copies finished samples into a new log under the same task id and uuid: they are not new rollouts.
        origin = [spec.get("task_id"), sample.get("uuid") or [spec.get(key) for key in ("run_id", "created", "model")]]
        task = [spec.get(key) for key in ("task_id", "task", "model")]

        graded = values.mapping(sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else None))
        scores = self._scores(graded)
        said, calls = self._conversation(sample)
        explanations = {name: values.text(values.mapping(score).get("explanation")) for name, score in graded.items()}
        target = sample.get("target")
        metadata = {"task": spec.get("task"), "model": spec.get("model"), "sample": sample["id"], "epoch": epoch}
        metadata |= {key: sample[key] for key in ("choices", "limit", "invalidation", "metadata") if sample.get(key)}
        metadata["scores"] = {name: values.mapping(score).get("value") for name, score in graded.items()}
        details = {
            name: kept
            for name, score in graded.items()
            if (kept := {key: score[key] for key in ("answer", "reason", "metadata") if values.mapping(score).get(key)})
        }
        if details:
            metadata["score_details"] = details
        if sample.get("invalidation"):
            self.report.warn(
                "Some samples were marked as invalid in Inspect. They are kept, and their metadata says so."
            )

        return Record(
            id=f"{sample_id}/{epoch}/{fields.fingerprint(origin)}",
            group=f"{sample_id}/{fields.fingerprint(task)}",
            split="evaluation",
            reward=scores.get(self.reward_key) if self.reward_key else None,
            scores=scores,
            tokens=self._tokens(sample, calls),
            transcript=Transcript(
                messages.parse(said),
                error=_why_it_stopped(sample),
                reference="\n".join(map(values.text, target)) if isinstance(target, list) else values.text(target),
                explanation="\n\n".join(
                    text if len(graded) == 1 else f"{name}: {text}" for name, text in explanations.items() if text
                ),
                metadata=metadata,
            ),
        )

    def _conversation(self, sample: dict[str, Any]) -> tuple[Any, list[inspect_events.Call]]:
        content = Content(sample)
        said = sample.get("messages") or sample.get("input") or []
        if isinstance(said, str):
            said = [{"role": "user", "content": said}]
        if not isinstance(said, list):
            return said, []
        calls: list[inspect_events.Call] = []
        try:
            calls = inspect_events.calls(sample)
            said = Conversation(sample, said, calls, content).with_subagents() if calls else said
        except Unreadable:
            raise
        except (AttributeError, LookupError, TypeError, ValueError):
            # Other tools write this format too, and the final messages are still good.
            self.report.warn("Some samples' events could not be read, so any subagents' transcripts are missing.")
            calls = []
        return content.messages(said), calls

    def _tokens(self, sample: dict[str, Any], calls: list[inspect_events.Call]) -> int | None:
        """What the policy wrote. The sample's total for its model includes the grader, when that is the same model."""
        model = values.text(self.spec.get("model"))
        usage = values.mapping(values.mapping(sample.get("model_usage")).get(model))
        total = values.whole(usage.get("output_tokens"), "output_tokens")
        if total is None:  # The task named no model, or a solver used one of its own.
            return sum(call.tokens or 0 for call in calls if not call.grading) or None
        paid = [call for call in calls if call.event.get("model") == model and call.event.get("cache") != "read"]
        own = sum(call.tokens or 0 for call in paid if not call.grading)
        # A log that was scored later has the grader's calls, but they are not in its total.
        return max(total - sum(call.tokens or 0 for call in paid if call.grading), min(own, total))

    def _scores(self, graded: dict[str, Any]) -> dict[str, float | None]:
        scores = {}
        for scorer, score in graded.items():
            self.scorer = self.scorer or scorer
            value = score.get("value") if isinstance(score, dict) else score
            if isinstance(value, dict | list):
                entries = value.items() if isinstance(value, dict) else enumerate(value)
                found = {f"{scorer}.{key}": _as_number(item) for key, item in entries}
            else:
                found = {scorer: _as_number(value)}
            scores.update(found)
            if scorer != self.scorer:
                continue
            if isinstance(value, list) or (isinstance(value, str) and found[scorer] is None):
                self.report.warn(f"“{scorer}” has values that are not a number or a grade. Those have no reward.")
            elif self.reward_key is None:
                self.reward_key = next((key for key, number in found.items() if number is not None), None)
                if self.reward_key:
                    self.report.explain_reward(
                        f"The log's first score, “{self.reward_key}”. Grades count as C = 1, P = 0.5, I = 0 and N = 0."
                    )
        return scores


def _as_number(value: Any) -> float | None:
    if isinstance(value, str) and (known := GRADES.get(value, WORDS.get(value.lower()))) is not None:
        return known
    try:
        return values.number(value, "value")
    except Unreadable:
        return None


def _why_it_stopped(sample: dict[str, Any]) -> str:
    if error := sample.get("error"):
        return values.text(values.mapping(error).get("message") or error)
    if limit := values.mapping(sample.get("limit")):
        return f"Stopped at the {values.text(limit.get('type'))} limit of {values.label(limit.get('limit'), 'limit')}."
    return "" if sample.get("messages") else "The log holds no messages for this sample."
