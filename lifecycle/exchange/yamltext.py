"""YAML as people write it by hand. Every value is read as text, so `no` and `1.10` stay what was typed."""

import json
import re
from dataclasses import dataclass
from typing import Any

import yaml

LARGEST = 2 * 1024 * 1024
DEEPEST = 8
# Line breaks that an editor would change, and characters that a diff would hide or reorder.
NEEDS_ESCAPES = re.compile("[^\t\n -~\xa0-\U0010ffff]|[\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
PROSE = {"prompt", "sandbox", "grader", "purpose", "text"}
# YAML ends unquoted text at " #", as in "problem #3". Two spaces before it and one after mark a comment that is meant.
CUT_SHORT = re.compile(r" #| +#\S")

Path = tuple[str | int, ...]


class UnreadableError(Exception):
    """Its message names the line and the cause."""


class Scalar(str):
    """Read from YAML: whether it is text or a number is for its field to say."""


@dataclass(frozen=True)
class Parsed:
    data: Any
    lines: dict[Path, int]


def decode(raw: bytes) -> str:
    if len(raw) > LARGEST:
        raise UnreadableError(f"This is over {LARGEST // 1024**2} MB, which is more than an environment's file may be.")
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"Line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read(text: str) -> Parsed:
    lines: dict[Path, int] = {}
    try:
        loader = yaml.BaseLoader(text)
        loader.get_event()
        if loader.check_event(yaml.StreamEndEvent):
            raise UnreadableError("The file is empty.")
        loader.get_event()
        data = _value(loader, text, (), lines)
        loader.get_event()
        if not loader.check_event(yaml.StreamEndEvent):
            raise _fault(loader.get_event(), "a second document begins. Keep one environment in each file.")
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UnreadableError(f"Line {line}: remove the control character U+{error.character:04X}.") from None
    except yaml.MarkedYAMLError as error:
        raise UnreadableError(_explain(error, text)) from None
    except (ValueError, OverflowError):
        raise UnreadableError(f"Line {loader.line + 1}: a number or an escape here is out of range.") from None
    return Parsed(data, lines)


def _value(loader: yaml.BaseLoader, text: str, path: Path, lines: dict[Path, int]) -> Any:
    event = loader.get_event()
    lines.setdefault(path, event.start_mark.line + 1)
    if isinstance(event, yaml.AliasEvent) or event.anchor:
        raise _fault(event, "anchors and aliases (& and *) are not accepted. Write the text out, in quotes.")
    if event.tag:
        raise _fault(event, "type tags (!) are not accepted. Put text that starts with ! in quotes.")
    if isinstance(event, yaml.ScalarEvent):
        is_words = bool(path) and path[-1] in {*PROSE, "name", "note"}
        if is_words and not event.style and (end := event.end_mark) and CUT_SHORT.match(text, end.index):
            cause = "YAML would drop the words from # on. Put the text in quotes, or a comment on a line of its own."
            raise UnreadableError(f"Line {end.line + 1}: {cause}")
        return Scalar("" if not event.style and event.value in ("~", "null") else event.value)
    if len(path) >= DEEPEST:
        raise _fault(event, "this is nested too deeply.")
    if isinstance(event, yaml.SequenceStartEvent):
        items: list[Any] = []
        while not loader.check_event(yaml.SequenceEndEvent):
            items.append(_value(loader, text, (*path, len(items)), lines))
        loader.get_event()
        return items
    entries: dict[str, Any] = {}
    while not isinstance(key := loader.get_event(), yaml.MappingEndEvent):
        if not isinstance(key, yaml.ScalarEvent):
            raise _fault(key, "a key must be a plain word. Put text that starts with { or [ in quotes.")
        if key.value in entries:
            raise _fault(key, f"{key.value[:40]!a} is given twice. It is also on line {lines[(*path, key.value)]}.")
        lines[(*path, key.value)] = _line(key)
        entries[key.value] = _value(loader, text, (*path, key.value), lines)
    return entries


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _fault(event: Any, cause: str) -> UnreadableError:
    return UnreadableError(f"Line {_line(event)}: {cause}")


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    problem, line = error.problem or "", error.problem_mark.line + 1 if error.problem_mark else 1
    if found := re.search(r"^<{7} ", text, re.MULTILINE):
        line = text.count("\n", 0, found.start()) + 1
        return f"Line {line}: a git merge left a conflict here. Keep one side, and remove the marker lines."
    if "'\\t'" in problem:
        return f"Line {line}: YAML does not allow a tab here. Use spaces."
    if "'`'" in problem:
        return f"Line {line}: remove the ``` lines around the file, or put text that starts with ` in quotes."
    if found := re.search(r"^[ -]*(\w+:)?\xa0", text, re.MULTILINE):
        line = text.count("\n", 0, found.start()) + 1
        return f"Line {line}: this has a no-break space, as in text copied from a web page. Type an ordinary one."
    if problem.startswith("mapping values"):
        return f"Line {line}: check the indent, and put text that has a colon in quotes."
    began = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
    return f"Line {line}: this is not valid YAML ({problem}{began}). Check the indent and the quotes."


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def analyze_scalar(self, scalar: str) -> yaml.emitter.ScalarAnalysis:
        """PyYAML would fold a whole grader into one quoted line for a single tab or trailing space."""
        analysis = super().analyze_scalar(scalar)
        analysis.allow_block = bool(scalar) and not NEEDS_ESCAPES.search(scalar)
        return analysis

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        self.allow_unicode = False
        super().write_double_quoted(text, split)
        self.allow_unicode = True


def write(data: Any) -> str:
    """JSON's kinds of value, in the order given. Prose is in blocks, so a changed line is one line of a diff."""
    return str(yaml.serialize(_node(data), Dumper=_Dumper, allow_unicode=True, width=LARGEST))


def _node(value: Any, key: str = "") -> yaml.Node:
    if isinstance(value, dict):
        entries = [(_node(str(name)), _node(one, name)) for name, one in value.items()]
        return yaml.MappingNode("tag:yaml.org,2002:map", entries)
    if isinstance(value, list):
        return yaml.SequenceNode("tag:yaml.org,2002:seq", [_node(one) for one in value])
    if isinstance(value, str):
        style = '"' if NEEDS_ESCAPES.search(value) else "|" if key in PROSE or "\n" in value else None
        return yaml.ScalarNode("tag:yaml.org,2002:str", str(value), style=style)
    return yaml.representer.SafeRepresenter().represent_data(value)
