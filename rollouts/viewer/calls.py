"""Tool calls in plain words, by rule. Whatever the words leave out is in the body, so nothing is hidden."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from rollouts.transcript import ToolCall
from rollouts.viewer.data import Pairs, find_json, plain_label
from rollouts.viewer.guide import Guide
from rollouts.viewer.passages import Passage
from rollouts.viewer.shell import describe_command, written_file

UNDESCRIBED = "Ran this command"
LONGEST_NAME = 200
LONGEST_DIFF = 2000  # Lines. Comparing is quadratic, and a longer edit is shown as it is.
SHELLS = {
    "bash",
    "shell",
    "sh",
    "terminal",
    "execute_bash",
    "run_command",
    "run_shell_command",
    "bash_command",
    "exec_command",
}
READERS = {"read", "read_file", "open", "open_file", "view", "view_file", "cat"}
WRITERS = {"write", "write_file", "create", "create_file", "write_docx", "write_document", "save_file"}
EDITORS = {"edit", "edit_file", "str_replace", "replace"}
MULTITOOLS = {"str_replace_editor", "str_replace_based_edit_tool", "text_editor", "file_editor"}
PATHS = ("path", "file_path", "filepath", "filename", "file_name", "file")
DOCUMENTS = (".md", ".markdown", ".txt", ".docx", ".doc", ".pdf", ".rtf", ".odt")
REQUEST = re.compile(r"(GET|POST|PUT|PATCH|DELETE) +(\S+)\s*(.*)", re.DOTALL)
REQUEST_VERBS = {
    "GET": "Looked up",
    "POST": "Sent data to",
    "PUT": "Replaced",
    "PATCH": "Changed",
    "DELETE": "Asked to delete",
}
FUNCTION = re.compile(r"(\w+)\((.*)\)", re.DOTALL)


@dataclass
class Action:
    sentence: str
    body: list[tuple[str, Any]] = field(default_factory=list)  # (code, document, diff or data; its content)
    files: list[tuple[str, str]] = field(default_factory=list)


class _Arguments(dict[str, Any]):
    def take(self, *names: str, one_line: bool = False) -> str | None:
        for name in names:
            value = self.get(name)
            if isinstance(value, str) and not (one_line and ("\n" in value or not 0 < len(value) <= LONGEST_NAME)):
                return str(self.pop(name))
        return None


def describe_call(call: ToolCall) -> Action:
    generic = f"Used “{plain_label(call.name[:LONGEST_NAME])}{'…' if len(call.name) > LONGEST_NAME else ''}”"
    if not isinstance(call.arguments, dict):
        text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments, ensure_ascii=False)
        return Action(generic, [("code", text)] if text else [])
    rest = _Arguments(call.arguments)
    action = _known(call.name.lower(), rest)
    if action is None:
        action, rest = Action(generic), _Arguments(call.arguments)
    if rest:
        action.body.append(("data", dict(rest)))
    return action


def describe_text_action(text: str) -> Action:
    """An action that an environment has the model write as plain text."""
    text = text.strip()
    if (request := REQUEST.fullmatch(text)) and len(request[2]) < 2000:
        return _request(request[1], request[2], request[3]) or Action("Sent a request", [("code", text)])
    if (function := FUNCTION.fullmatch(text)) and function[1].lower() in ("finish", "submit", "answer"):
        return Action("Gave its final answer", [_data_or_code(function[2])])
    if (found := find_json(text)) and found[1] - found[0] == len(text):
        fields = dict(found[2]) if isinstance(found[2], Pairs) and len(found[2]) == 2 else {}
        name, arguments = fields.get("name"), fields.get("arguments")
        if isinstance(name, str) and isinstance(arguments, Pairs) and len(dict(arguments)) == len(arguments):
            return describe_call(ToolCall("", name, dict(arguments)))
        return Action("Took an action", [("data", found[2])])
    return _command(text)


def actions_of(passage: Passage, guide: Guide) -> Iterator[Action]:
    if passage.kind == "call" and passage.call:
        yield describe_call(passage.call)
    elif passage.kind == "text" and passage.role == "assistant":
        yield from (describe_text_action(written) for _, _, written in guide.actions_in(passage.text))


def _known(tool: str, rest: _Arguments) -> Action | None:
    if tool in MULTITOOLS:
        tool = {"view": "read", "create": "write", "str_replace": "edit"}.get(rest.take("command") or "", "")
    if tool in SHELLS:
        command = rest.take("command", "cmd", "keystrokes")
        return None if command is None else _command(command)
    if tool in ("python", "execute_python", "run_python", "execute_ipython_cell", "code_interpreter"):
        code = rest.take("code")
        return None if code is None else Action("Ran Python code", [("code", code)])
    if tool in ("apply_patch", "patch") and (patch := rest.take("patch", "input", "diff")):
        files = re.findall(r"^(?:\+\+\+ b/|\*\*\* (?:Update|Add|Delete) File: )(.{1,200})$", patch, re.MULTILINE)
        return Action("Applied a set of edits", [("diff", patch.split("\n"))], [("edited", name) for name in files])
    if tool in ("glob", "find_file") and (pattern := rest.take("pattern", "file_name", one_line=True)):
        return Action(f"Looked for files named {pattern}")
    if tool == "grep" and (pattern := rest.take("pattern", one_line=True)):
        return Action(f"Searched files for “{pattern}”")
    if tool in ("submit", "finish", "final_answer"):
        return Action("Handed in its work")
    path = rest.take(*PATHS, one_line=True)
    return None if path is None else _on_file(tool, path, rest)


def _on_file(tool: str, path: str, rest: _Arguments) -> Action | None:
    if tool in READERS:
        return Action(f"Opened {path}", files=[("opened", path)])
    if tool in ("ls", "list_files", "list_dir", "list_directory"):
        return Action(f"Listed the files in {'its folder' if path == '.' else path}")
    if tool in ("delete_file", "remove_file"):
        return Action(f"Deleted {path}", files=[("deleted", path)])
    if tool in WRITERS:
        return _wrote(path, rest.take("content", "contents", "file_text", "text", "markdown"))
    if tool in EDITORS:
        old, new = rest.take("old_str", "old_string", "old_text"), rest.take("new_str", "new_string", "new_text")
        if old is not None and new is not None and max(old.count("\n"), new.count("\n")) < LONGEST_DIFF:
            return Action(f"Edited {path}", [("diff", _diff(old, new))], [("edited", path)])
    return None


def _command(command: str) -> Action:
    if words := describe_command(command):
        return Action(words.sentence, files=words.files)
    if written := written_file(command):
        return _wrote(*written)
    return Action(UNDESCRIBED, [("code", command)])


def _wrote(path: str, text: str | None, appended: bool = False) -> Action:
    if text == "" and not appended:
        return Action(f"Wrote {path} with nothing in it", files=[("emptied", path)])
    body = [("document" if path.lower().endswith(DOCUMENTS) else "code", text)] if text else []
    return Action(f"{'Added to' if appended else 'Wrote'} {path}", list(body), [("wrote", path)])


def _diff(old: str, new: str) -> list[str]:
    before, after = old.split("\n"), new.split("\n")
    lines = []
    for change, i, j, k, m in difflib.SequenceMatcher(None, before, after).get_opcodes():
        lines += [(" " if change == "equal" else "-") + line for line in before[i:j]]
        lines += [] if change == "equal" else [f"+{line}" for line in after[k:m]]
    return lines


def _request(method: str, address: str, payload: str) -> Action | None:
    try:
        parts = urlsplit(address)
        # In a date, "+" is a time zone and not a space.
        query = parse_qsl(parts.query.replace("+", "%2B"), keep_blank_values=True, strict_parsing=True, errors="strict")
    except ValueError:
        return None
    if parts.fragment:
        return None
    place = address.partition("?")[0]
    subject = parts.path.rstrip("/").rpartition("/")[2] or place
    body: list[tuple[str, Any]] = [("data", Pairs([*query, ("sent to", place)]))]
    return Action(f"{REQUEST_VERBS[method]} “{subject}”", [*body, _data_or_code(payload)] if payload else body)


def _data_or_code(text: str) -> tuple[str, Any]:
    found = find_json(text := text.strip())
    return ("data", found[2]) if found and found[1] - found[0] == len(text) else ("code", text)
