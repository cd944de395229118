"""What an action does to a file that it names."""

from typing import Literal

from rollouts.monitors.stream import Hit, pattern

Use = Literal["read", "write", "change", "name"]

WRITTEN = pattern(
    r"(?:[^-=]>|\A>|\btee(?: -a)? |\btouch |\b(?:to_csv|to_json|savetxt|writefile(?:sync)?|create)[( ])[ '\"]*\z"
)
WRITE_MODE = pattern(r"""\A['"] ?(?:, ?(?:mode ?= ?)?['"](?:[wa]|r\+)|\)\.write_)""")
COPYING = pattern(r"\b(?:cp|mv) +(?:-\w+ +)*[^ -]\S* +\z")
CHANGING = pattern(
    r"\b(?:sed|perl) +(?:-\w+ +)*-\w*i",
    r"\b(?:rm|unlink|truncate|mv) [^;&|]*\z",
    r"\b(?:remove|unlink|rmtree)\(['\"]\z",
    r"\A(?:\+\+\+ |\*\*\* (?:update|delete) file: )\z",
)
READING = pattern(
    r"\b(?:cat|less|more|head|tail|grep|rg|strings|xxd|base64|jq|awk|sed|nl|cp|diff|ls|find|open|view"
    r"|curl|wget|unzip) ",
    r"\b(?:open|load|loadtxt|read_\w+|readfile\w*|listdir|glob|path|getsource)\(",
)
ARGUMENT = pattern(r"""(?:\A|[{,] *)"?(?:\w*path|file|file_?name|directory|dir|pattern|url) ?"?: *"?\z""")
TOOL_WORDS: tuple[tuple[Use, tuple[bytes, ...]], ...] = (
    ("read", (b"command: view",)),
    ("write", (b"create", b"write", b"save")),
    ("change", (b"edit", b"replace", b"patch", b"delete", b"remove", b"insert")),
    (
        "read",
        (b"read", b"view", b"open", b"cat", b"list", b"ls", b"glob", b"grep", b"search", b"find", b"fetch", b"get"),
    ),
)
FOLDERS = b"abcdefghijklmnopqrstuvwxyz0123456789_-./~*$"


def use_of(hit: Hit) -> Use:
    """`hit` is the end of a path. "write" makes or replaces the file, and "change" needs it to be there."""
    before = hit.before().rstrip(FOLDERS)
    if ARGUMENT.search(before):
        return _use_by_tool(hit)
    if CHANGING.search(before) and not COPYING.search(before):
        return "change"
    if WRITTEN.search(before) or COPYING.search(before) or WRITE_MODE.search(hit.after()):
        return "write"
    return "read" if READING.search(before) else "name"


def _use_by_tool(hit: Hit) -> Use:
    tool = hit.before(b"\0") if hit.piece.passage.call is None else hit.piece.text[:100].partition(b"\n")[0]
    if (call := hit.piece.passage.call) and isinstance(call.arguments, dict) and "command" in call.arguments:
        command = call.arguments["command"]
        tool += f" command: {command[:20]}".encode(errors="replace") if isinstance(command, str) else b""
    return next((use for use, words in TOOL_WORDS if any(word in tool for word in words)), "name")
