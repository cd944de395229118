"""Completes a mapping from a table's first rows, and says what it guessed and where it had to choose."""

import re
from dataclasses import dataclass, field
from typing import Any

from rollouts.formats import values
from rollouts.formats.mapping import cells, paths, turns
from rollouts.formats.mapping.paths import Keys, dotted
from rollouts.formats.mapping.targets import NUMBERS, TARGETS, TRANSCRIPT, Mapping
from rollouts.formats.native import SPLITS
from rollouts.formats.record import Unreadable
from rollouts.formats.tabular import plain
from rollouts.formats.tabular.documents import ENCLOSING

SCORE = re.compile(r"(^|_)(rewards?|scores?)(_|$)")
NOT_A_SCORE = re.compile(r"(^|_)(weights?|mean|avg|std|max|min|scale|threshold|coef|id|count|num|n)(_|$)")
SCORE_SETS = {"scores", "rewards", "reward", "score", "sub_scores", "subscores", "reward_components", "score_details"}
SETTINGS = re.compile(r"(^|_)(config|cfg|args|params|settings|options|kwargs)$")
SHARED = {"step", "environment", "split", "group", "prompt", "system", "reference"}
# Nested, these usual names mean something else as often as not.
ONLY_OUTERMOST = {"id", "error", "text", "input", "output", "user", "task", "success", "correct", "passed"}
UNLISTED = 100  # The rank of a field that has the right content but no usual name.


@dataclass
class Layout:
    """A mapping with nothing left open."""

    fields: dict[str, Keys] = field(default_factory=dict)
    scores: list[Keys] = field(default_factory=list)
    guessed: set[str] = field(default_factory=set)
    doubts: dict[str, str] = field(default_factory=dict)  # By target.
    absent: list[str] = field(default_factory=list)  # Paths that were given, but are not in these rows.
    is_plain_text: bool = False  # The messages are text that does not say who spoke.

    @property
    def has_transcript(self) -> bool:
        return "messages" in self.fields or "response" in self.fields

    def describe(self) -> list[str]:
        shown = {target: f"“{dotted(self.fields[target])}”" for target in TARGETS if target in self.fields}
        if self.scores:
            shown["scores"] = ", ".join(f"“{dotted(keys)}”" for keys in self.scores)
        parts = {
            how: "; ".join(f"{target} from {name}" for target, name in shown.items() if (target in self.guessed) == was)
            for how, was in (("Given", False), ("Guessed", True))
        }
        return [f"{how}: {part}." for how, part in parts.items() if part]


def lay_out(rows: list[dict[str, Any]], mapping: Mapping, earlier: Layout | None = None) -> Layout:
    """Between equally likely fields, the choice of an `earlier` file stands, so that one folder is read one way."""
    return _Guess(rows, mapping, earlier or Layout()).layout


class _Guess:
    def __init__(self, rows: list[dict[str, Any]], mapping: Mapping, earlier: Layout) -> None:
        self.rows, self.mapping, self.earlier = rows, mapping, earlier
        self.found = paths.fields_of(rows)
        self.layout = Layout()
        self.rivals: dict[str, list[Keys]] = {}
        self._take_given()
        self._guess_transcript()
        for target in TARGETS:
            if target not in TRANSCRIPT:
                self._guess(target)
        self._check_id()
        if mapping.scores is None:
            self._guess_scores()
        self._note_doubts()

    def _take_given(self) -> None:
        located = {path: paths.find(path, self.found) for path in self.mapping.paths}
        self.layout.absent = [path for path, keys in located.items() if keys is None]
        # A field that the first rows lack may still come further down.
        keys = {path: found or tuple(path.split(".")) for path, found in located.items()}
        self.layout.fields = {target: keys[path] for target, path in self.mapping.fields.items() if path}
        self.layout.scores = [keys[path] for path in self.mapping.scores or [] if path]

    def _guess_transcript(self) -> None:
        fields = self.layout.fields
        if "response" not in fields:
            self._guess("messages")
        if "messages" in fields and self._is_whole(fields["messages"]):
            return
        self._guess("response")
        if "messages" not in fields:
            self._guess("prompt")
        if "response" in fields and not {"prompt", "messages"} & fields.keys():
            self._guess("messages")
            is_all_there_is = "response" in self.layout.guessed and "messages" not in fields | self.mapping.fields
            if is_all_there_is and plain(fields["response"][-1]) == "text":
                fields["messages"] = fields.pop("response")
                self.layout.guessed.add("messages")
        if "messages" in fields and "response" not in fields:
            self._guess("prompt")
            self.layout.is_plain_text = not self._roles(fields["messages"]) and fields["messages"] in self.found

    def _is_whole(self, keys: Keys) -> bool:
        """Not only the prompt, nor only what came after it."""
        conversations = self._roles(keys)
        answered = any(roles[-1] not in ("user", "system") for roles in conversations)
        return answered and any(roles[0] != "assistant" for roles in conversations)

    def _roles(self, keys: Keys) -> list[list[str]]:
        conversations = []
        for value in self.found.get(keys, [])[:10]:
            try:
                if listed := turns.listed(value, "") or turns.from_template(value):
                    conversations.append([str(values.mapping(each).get("role")).lower() for each in listed])
            except Unreadable:
                conversations.append(["user", "assistant"])  # Reading the row will say what is wrong with it.
        return conversations

    def _guess(self, target: str) -> None:
        if target in self.mapping.fields or target in self.layout.fields:
            return
        ranked = sorted(
            (len(keys) > 1 and rank >= UNLISTED, rank, len(keys), keys != self.earlier.fields.get(target), order, keys)
            for order, keys in enumerate(self.found)
            if (rank := self._rank(target, keys)) is not None
        )
        if ranked:
            (_, rank, depth, *_, best), *others = ranked
            self.layout.fields[target] = best
            self.layout.guessed.add(target)
            # Beside a plain `reward`, neither `format_reward` nor `info.score` is a rival.
            self.rivals[target] = [
                each[-1] for each in others if rank >= UNLISTED or (each[1] < UNLISTED and each[2] <= depth)
            ]

    def _rank(self, target: str, keys: Keys) -> int | None:
        name, names = plain(keys[-1]), TARGETS[target].names
        if name not in names and target not in ("messages", "reward"):
            name = plain(re.split("[./]", keys[-1])[-1])  # A flattened path, such as `train/global_step`.
            if name not in names or name in ONLY_OUTERMOST:
                return None
        if not self._is_free(keys, target) or (len(keys) > 1 and name in ONLY_OUTERMOST):
            return None
        held = self.found[keys]
        if (target, name) == ("response", "answer") and "messages" in self.layout.fields:
            return None  # Beside a conversation, it is the reference.
        if target == "messages":
            halves = name in TARGETS["prompt"].names or (name in TARGETS["response"].names and name != "text")
            if halves or not self._roles(keys):
                return None
            return names.index(name) if name in names else UNLISTED
        if target == "reward" and name not in names:
            is_total = len(keys) > 1 and plain(keys[-2]) in SCORE_SETS and name in ("total", "value", "overall")
            return (len(names) if is_total else UNLISTED) if self._is_score(keys) else None
        return names.index(name) if self._suits(target, keys, held) else None

    def _is_free(self, keys: Keys, target: str) -> bool:
        if any(keys[: len(taken)] == taken for taken in self.layout.fields.values()):
            return False
        if keys[0] == ENCLOSING:
            return target in SHARED
        return not any(SETTINGS.search(plain(key)) for key in keys[:-1])

    def _suits(self, target: str, keys: Keys, held: list[Any]) -> bool:
        has_members = any(other[:-1] == keys for other in self.found)
        if target in NUMBERS:
            # Under the plainest names even a bad value is taken, so that it is reported and not passed over.
            is_plainest = plain(keys[-1]) in (target, "score") and target != "tokens"
            return not has_members and (is_plainest or not held or _mostly_numbers(held))
        if target == "split":
            return all(values.text(value).strip().lower() in SPLITS for value in held)
        if target in ("id", "group", "environment"):
            return not any(isinstance(value, list | dict) for value in held)
        if target in ("prompt", "response"):
            is_object = any(isinstance(value, dict) for value in held)
            return not is_object or bool(self._roles(keys))
        return target == "reference" or not held or not _mostly_numbers(held)

    def _is_score(self, keys: Keys) -> bool:
        name = plain(keys[-1])
        is_named = SCORE.search(name) and not NOT_A_SCORE.search(name)
        is_member = len(keys) > 1 and plain(keys[-2]) in SCORE_SETS
        return bool(is_named or is_member) and all(map(cells.is_number, self.found[keys]))

    def _check_id(self) -> None:
        """An `id` that different rows share names the task, and would cost all but one of them their place."""
        fields = self.layout.fields
        if "id" not in self.layout.guessed:
            return
        firsts: dict[str, dict[str, Any]] = {}
        apart = [fields[target] for target in ("id", "split", "environment") if target in fields]
        named = [row for row in self.rows if not cells.is_empty(paths.get(row, fields["id"]))]
        if all(firsts.setdefault(repr([paths.get(row, keys) for keys in apart]), row) == row for row in named):
            return
        keys = fields.pop("id")
        self.layout.doubts["id"] = f"“{dotted(keys)}” repeats, so it was not taken as the id."
        if "group" not in fields and "group" not in self.mapping.fields:
            fields["group"] = keys
            self.layout.guessed.add("group")

    def _guess_scores(self) -> None:
        layout = self.layout
        reward = layout.fields.get("reward")
        scores = [
            keys
            for keys in self.found
            if (keys == reward and plain(keys[-1]) != "reward") or (self._is_free(keys, "") and self._is_score(keys))
        ]
        if scores and scores != [reward]:
            layout.scores = scores
            layout.guessed.add("scores")

    def _note_doubts(self) -> None:
        layout = self.layout
        for target, rivals in self.rivals.items():
            rivals = [keys for keys in rivals if keys not in layout.fields.values()]
            if target == "response":  # Beside a response, these are not one.
                rivals = [keys for keys in rivals if plain(keys[-1]) != "answer"]
            if rivals and target in layout.fields:
                others = " or ".join(f"“{dotted(keys)}”" for keys in rivals[:5])
                chosen = dotted(layout.fields[target])
                layout.doubts[target] = f"“{chosen}” was taken as the {target}, but it could be {others}."
        for target, name, other in (("response", "answer", "reference answer"), ("reasoning", "reasoning", "grader's")):
            if target in layout.guessed and plain(layout.fields.get(target, ("",))[-1]) == name:
                chosen = dotted(layout.fields[target])
                layout.doubts[target] = f"“{chosen}” was taken as the AI's {target}, but it could be the {other}."
        split = next((keys for keys in self.found if plain(dotted(keys)) == "split"), None)
        if split and "split" not in layout.fields and "split" not in self.mapping.fields:
            layout.doubts["split"] = f"“{split[0]}” is not just training and evaluation, so it was kept as metadata."


def _mostly_numbers(held: list[Any]) -> bool:
    return 2 * sum(map(cells.is_number, held)) > len(held)
