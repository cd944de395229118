"""Whether a tool's result says that it failed. Only clear signs count: a file may well contain the word "error"."""

import re

SHORT = 600
WRAPPED = re.compile(r"<returncode>(-?\d+)</returncode>\s*<output>\n?(.*?)\n?</output>\s*", re.DOTALL)
EXIT_CODE = re.compile(r"""\A\s*(?:<returncode>|\{\s*"(?:returncode|exit_code)": ?|Exit code:? )(-?\d+)""")
ERROR = re.compile(r"""\A\s*(?:error\b[: ]|Traceback \(most recent call last\)|\{\s*"error": ?["{])""", re.IGNORECASE)
CAUSES = {
    "permission denied": "permission denied",
    "operation not permitted": "permission denied",
    "read-only file system": "the files are read-only",
    "no such file or directory": "no such file",
    "command not found": "no such command",
    "timed out": "it took too long",
}
CAUSE = re.compile(f"({'|'.join(CAUSES)})", re.IGNORECASE)
COMPLAINT = re.compile(rf"\A\s*(?:[\w./-]+: [^\n]*?)?{CAUSE.pattern}[^\n]{{0,80}}\s*\Z", re.IGNORECASE)


def failure_in(text: str, known_to_fail: bool = False) -> str:
    """Such as "Failed: permission denied" or "Failed"; or nothing."""
    head = text[:SHORT]
    code = EXIT_CODE.match(head)
    if not (known_to_fail or (code[1] != "0" if code else ERROR.match(head) or COMPLAINT.match(head))):
        return ""
    if len(text) <= SHORT and (cause := CAUSE.search(head)):
        return f"Failed: {CAUSES[cause[1].casefold()]}"
    return f"Failed with code {code[1]}" if code and code[1] != "0" else "Failed"


def unwrapped(text: str) -> tuple[int, int]:
    """Where the output is inside a shell tool's wrapper, whose exit code `failure_in` reports."""
    wrapper = WRAPPED.fullmatch(text)
    return wrapper.span(2) if wrapper else (0, len(text))
