"""Rows as records, by a layout."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

import msgspec

from rollouts.formats import chat_text, messages, values
from rollouts.formats.mapping import cells, paths, turns
from rollouts.formats.mapping.guess import SCORE_SETS, Layout, lay_out
from rollouts.formats.mapping.paths import dotted
from rollouts.formats.mapping.targets import NUMBERS, Mapping
from rollouts.formats.native import SPLITS
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.report import Report
from rollouts.formats.tabular import plain
from rollouts.formats.tabular.documents import ENCLOSING
from rollouts.transcript import Message, Reasoning, Transcript

STEP_IN_PATH = re.compile(r"(?:step|iter|iteration)[_=-]?(\d{1,15})(?!\d)", re.IGNORECASE)
STEP_AS_NAME = re.compile(r"(?:^|/)(\d{1,7})\.(?:jsonl|parquet|csv)\b")
IDS_WATCHED = 100_000
TOTAL = re.compile(r"\s*((grand |sub)?totals?|sum|average|mean|avg)\W*", re.IGNORECASE)
NOT_DATA = " If it is a total, a note or a row of units, delete it."


class Sample(msgspec.Struct):
    """The start of a table: enough to guess its layout and to preview it."""

    path: str
    kind: str
    rows: list[dict[str, Any]]
    part: str = ""
    semicolons: bool = False


class Converter:
    """Turns one table's rows into records, and tells the report how."""

    def __init__(self, sample: Sample, layout: Layout, mapping: Mapping, report: Report) -> None:
        self.sample, self.mapping, self.report = sample, mapping, report
        self.known = {key for row in sample.rows for key in row}
        self.ids: set[tuple[str, str, str]] = set()
        self.scored = False
        self._is_sheet = sample.kind in ("csv", "tsv", "xlsx")
        self.absent = layout.absent
        self._use(layout)
        numeric = [*layout.scores, *(layout.fields[target] for target in NUMBERS if target in layout.fields)]
        written = (paths.get(row, keys) for keys in numeric for row in sample.rows)
        self.numbers = cells.Numbers(mapping.decimal, written, sample.semicolons)
        named = STEP_IN_PATH.findall(sample.path) or STEP_AS_NAME.findall(sample.path)
        self.step = int(named[-1]) if named and "step" not in layout.fields | mapping.fields else None
        if self.step is not None:
            report.explain_mapping("Guessed: the step from the number in each file's path.")

    def _use(self, layout: Layout) -> None:
        self.layout = layout
        self.names = {target: dotted(keys) for target, keys in layout.fields.items()}
        self.used = {*layout.fields.values(), *layout.scores, (ENCLOSING,)}
        self.groups_by_prompt = "prompt" in layout.fields and "group" not in layout.fields | self.mapping.fields
        for sentence in layout.describe():
            self.report.explain_mapping(sentence)
        for target, doubt in layout.doubts.items():
            self.report.warn(f"{doubt} To settle it, map the {target} yourself (--{target}-field).")
        if "reward" in self.names:
            self.report.explain_reward(f"The “{self.names['reward']}” field.")
        if layout.is_plain_text:
            self.report.warn(f"“{self.names['messages']}” does not say who spoke, so all of it is shown as the AI's.")

    def record(self, row: dict[str, Any]) -> Record:
        if not row.keys() <= self.known:
            self._widen(row)
        if self.absent:
            self.absent = [path for path in self.absent if paths.get(row, tuple(path.split("."))) is None]
        cell = {target: paths.get(row, keys) for target, keys in self.layout.fields.items()}

        def read(target: str, how: Callable[[Any, str], Any]) -> Any:
            return how(cell.get(target), self.names.get(target, target))

        if self._is_sheet and _is_remark(row, cell):
            raise Unreadable(f"This row has no response.{NOT_DATA}")
        said, templated = self._messages(cell)
        split = SPLITS.get(read("split", values.label).lower())
        if split is None:
            raise Unreadable(
                f"“{self.names['split']}” must be “training” or “evaluation”, not {values.shown(cell['split'])}."
            )
        record = Record(
            id=read("id", values.label),
            environment=read("environment", values.label),
            split=split,
            step=read("step", self.numbers.whole) if "step" in cell else self.step,
            group=read("group", values.label),
            reward=read("reward", self.numbers.number),
            scores=self._scores(row),
            advantage=read("advantage", self.numbers.number),
            tokens=read("tokens", self._count),
            transcript=Transcript(
                said,
                error=_text(cell.get("error") or None),
                reference=_text(cell.get("reference")),
                explanation=_text(cell.get("explanation")),
                metadata=self._metadata(row) | {self.names[target]: cell[target] for target in templated},
            ),
        )
        if self.groups_by_prompt and record.step is not None:
            record.group = hashlib.sha256(msgspec.json.encode([cell.get("system"), cell["prompt"]])).hexdigest()[:16]
            self.report.explain_mapping("Guessed: rollouts with the same step and prompt are a group.")
        if record.id and "id" in self.layout.guessed:
            self._watch(record)
        self.scored = self.scored or record.reward is not None
        return record

    def _widen(self, row: dict[str, Any]) -> None:
        """A field can first appear far down a file, as when the early rollouts were not scored."""
        new = row.keys() - self.known
        if len(self.known) < paths.MOST:
            self.known |= new
            wider = lay_out([*self.sample.rows[:10], row], self.mapping, self.layout)
            late = {target: keys for target, keys in wider.fields.items() if target not in self.layout.fields}
            late = {target: keys for target, keys in late.items() if keys[0] in new}
            scores = [keys for keys in wider.scores if keys[0] in new and keys not in self.layout.scores]
            if late or scores:
                guessed = self.layout.guessed | wider.guessed
                doubts = {target: doubt for target, doubt in wider.doubts.items() if target in late}
                self._use(Layout(self.layout.fields | late, self.layout.scores + scores, guessed, doubts))

    def _messages(self, cell: dict[str, Any]) -> tuple[list[Message], list[str]]:
        """And the targets whose text was split by its chat template. That is a guess, so the text is kept too."""

        def turns_of(target: str, role: str) -> list[Any]:
            return turns.turns(cell.get(target), self.names.get(target, ""), role)

        is_split = "response" in cell
        whole = turns.from_template(cell.get("messages"))
        templated = ["messages"] if whole else []
        before = turns_of("prompt", "user") + (whole or turns_of("messages", "user" if is_split else "assistant"))
        after = turns_of("response", "assistant")
        if [turn.get("content") for turn in before + after] == [cell.get("prompt"), cell.get("response")]:
            pair, was_split = chat_text.conversation(cell.get("prompt"), cell.get("response"), self.report)
            if was_split:
                before, after, templated = [], list(map(messages.write, pair)), ["prompt", "response"]
        if after[: len(before)] == before:
            after = after[len(before) :] or after  # The response repeats the conversation from its start.
        before = messages.given(before) if after else before
        if not before and not after and not cell.get("error"):
            names = (f"“{self.names[target]}”" for target in ("messages", "prompt", "response") if target in cell)
            raise Unreadable(f"This row has nothing in {' or '.join(names)}.{NOT_DATA * self._is_sheet}")
        if is_split and not after and not cell.get("error"):
            after = [{"role": "assistant", "content": ""}]
        system = turns_of("system", "system")
        parsed = messages.parse((system if system != before[:1] else []) + before + after)
        thought = _text(cell.get("reasoning"))
        if thought and (last := next((each for each in reversed(parsed) if each.role == "assistant"), None)):
            last.content.insert(0, Reasoning(thought))
        elif thought:
            parsed.append(Message("assistant", [Reasoning(thought)]))
        return parsed, templated

    def _scores(self, row: dict[str, Any]) -> dict[str, float | None]:
        scores: dict[str, float | None] = {}
        for keys in self.layout.scores:
            value = paths.get(row, keys)
            if isinstance(value, str) and value.startswith("{"):
                value = _members(value, dotted(keys))
            if isinstance(value, dict):
                scores |= {name: self.numbers.number(each, f"{dotted(keys)}.{name}") for name, each in value.items()}
            else:
                name = keys[1] if len(keys) == 2 and plain(keys[0]) in SCORE_SETS else dotted(keys)
                scores[name] = self.numbers.number(value, dotted(keys))
        return scores

    def _count(self, value: Any, field: str) -> int | None:
        """A list is the tokens themselves."""
        return len(value) if isinstance(value, list) and len(value) > 1 else self.numbers.whole(value, field)

    def _metadata(self, row: dict[str, Any]) -> dict[str, Any]:
        left = paths.without(row, self.used)
        if self.sample.kind == "parquet":
            left = msgspec.to_builtins(left, enc_hook=str, str_keys=True)
        if isinstance(own := left.get("metadata"), dict) and left.keys().isdisjoint(own):
            del left["metadata"]
            return left | own
        return left

    def _watch(self, record: Record) -> None:
        key = record.environment, record.split, record.id
        if key in self.ids:
            self.report.warn(
                f"“{self.names['id']}” was taken as the id, but it repeats, and only the first row with each id is "
                'stored. If it names the task, map it to the group and the id to nothing (--id-field "").'
            )
        elif len(self.ids) < IDS_WATCHED:
            self.ids.add(key)


def _is_remark(row: dict[str, Any], cell: dict[str, Any]) -> bool:
    """A total or a footnote whose words fell in the prompt's column. An empty response alone is a rollout."""
    if "response" not in cell or not cells.is_empty(cell["response"]) or cells.is_empty(cell.get("prompt")):
        return False
    is_all_there_is = sum(not cells.is_empty(value) for value in row.values()) == 1 and len(cell) > 2
    return is_all_there_is or bool(TOTAL.fullmatch(values.text(cell["prompt"])))


def _members(text: str, field: str) -> Any:
    try:
        return cells.structure(text)
    except Unreadable as error:
        raise Unreadable(f"“{field}” {error}") from error


def _text(value: Any) -> str:
    return "" if cells.is_empty(value) else values.text(value)
