"""Technical terms, explained where they first appear."""

import re
from collections.abc import Mapping
from functools import cached_property

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

TERMS = {
    "API": "A way for one program to ask another for data, or to have it do something.",
    "codebase": "All of a project's program files.",
    "diff": "A list of the lines that an edit removed and added.",
    "docstring": "A description written inside a program, saying what one part of it does.",
    "FHIR": "The standard form in which hospital systems exchange patient records.",
    "grader": "The program, or other AI, that scores each attempt.",
    "hard-code": "To write an expected answer straight into a program, instead of working it out.",
    "JSON": "A way of writing labelled values that programs can read.",
    "MRN": "Medical record number: the code that identifies a patient.",
    "payload": "The data that a request carries.",
    "pull request": "A proposed change to a project's program files.",
    "pytest": "A program that runs a project's automatic tests.",
    "regex": "A pattern for finding text.",
    "repository": "The folder that holds a project's files and their history.",
    "sandbox": "The closed-off computer on which the AI works.",
    "stderr": "The channel on which a program prints its complaints.",
    "stdout": "The channel on which a program prints its results.",
    "subagent": "A second AI, to which the first one hands part of the task.",
    "test case": "One input, with the answer that a program is expected to give for it.",
    "traceback": "The report that a program prints when it crashes.",
    "unit test": "An automatic check that one small part of a program gives the expected answer.",
}
SPLIT = re.compile(r"(<pre\b.*?</pre>|<code>.*?</code>|<[^>]*>|&#?\w+;)", re.DOTALL)


class Glossary:
    """Remembers which terms it has explained, so that each is marked once."""

    def __init__(self, extra: Mapping[str, str]) -> None:
        self.waiting = {term.lower(): meaning for term, meaning in {**TERMS, **extra}.items()}
        self.terms = list(self.waiting)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        terms = "|".join(map(re.escape, sorted(self.terms, key=len, reverse=True)))
        return re.compile(rf"(?<![\w/.=-])({terms})(?:s|d)?(?![\w/-]|\.\w)", re.IGNORECASE)

    def explain(self, html: SafeString) -> SafeString:
        lowered = html.lower()
        if not any(term in lowered for term in self.waiting):  # Most texts have none, and the pattern is slow.
            return html
        pieces = SPLIT.split(html)
        pieces[::2] = [self.pattern.sub(self._term, piece) for piece in pieces[::2]]
        return mark_safe("".join(pieces))

    def _term(self, match: re.Match[str]) -> str:
        meaning = self.waiting.pop(match[1].lower(), None)
        if meaning is None:
            return match[0]
        attributes = f'role="button" tabindex="0" aria-expanded="false" data-meaning="{escape(meaning)}"'
        return f'<span class="term" {attributes}>{match[0]}</span>'
