from collections.abc import Iterable, Iterator
from typing import Any

import re2
from django import forms
from django.utils.text import Truncator

from rollouts.printable import printable
from rollouts.transcript import Transcript
from rollouts.viewer.data import plain_label
from rollouts.viewer.guide import ACTION_RULES, compiled
from scopes.models import ReadingGuide

MOST_FIELDS = 60
DEEPEST_FIELD = 3


def fields_in(transcripts: Iterable[Transcript]) -> dict[str, Any]:
    """Each field that could be a case fact, with one of its values."""
    found: dict[str, Any] = {}
    for transcript in transcripts:
        for name, value in [("reference", transcript.reference), *_flattened(transcript.metadata, "metadata")]:
            if value not in (None, "", [], {}) and len(found) < MOST_FIELDS:
                found.setdefault(name, value)
    return found


def _flattened(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if "." not in key and key.isprintable():
            yield f"{prefix}.{key}", value
            if isinstance(value, dict) and prefix.count(".") + 1 < DEEPEST_FIELD:
                yield from _flattened(value, f"{prefix}.{key}")


class GuideForm(forms.Form):
    action_pattern = forms.CharField(
        label="Your pattern",
        required=False,
        max_length=1000,
        strip=False,
        help_text="In RE2 syntax. Each match in the AI's text is an action, and the next user turn its result.",
    )
    glossary = forms.CharField(
        label="Terms of this task",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line, as “term: meaning”. Common computing terms are explained already.",
    )

    def __init__(self, data: Any, *, guide: ReadingGuide, found: dict[str, Any], likely_rule: str) -> None:
        glossary = "\n".join(f"{term}: {meaning}" for term, meaning in guide.glossary.items())
        initial = {name: getattr(guide, name) for name in ("action_rule", "action_pattern", "files_field")}
        super().__init__(data, initial={**initial, "glossary": glossary})
        guessed = ACTION_RULES[likely_rule][0] if likely_rule else "there are none"
        self.fields["action_rule"] = forms.ChoiceField(
            label="Actions written as plain text",
            widget=forms.RadioSelect,
            choices=[
                ("auto", f"Work it out from the rollouts (now: {guessed[0].lower()}{guessed[1:]})"),
                ("none", "There are none"),
                *((name, words) for name, (words, _) in ACTION_RULES.items()),
                ("custom", "A pattern of my own"),
            ],
        )
        listings = {name for name, value in found.items() if isinstance(value, dict | list)} | {guide.files_field}
        self.fields["files_field"] = forms.ChoiceField(
            label="A field that lists each rollout's own files",
            required=False,
            choices=[("", "None"), *((name, name) for name in sorted(listings) if name)],
        )
        labels = {name: label for label, name in guide.facts}
        self.fact_fields = list({**labels, **found})
        self.examples = [Truncator(printable(str(found.get(name, ""))[:300])).chars(110) for name in self.fact_fields]
        self.fields["facts"] = forms.MultipleChoiceField(
            required=False, choices=[(name, name) for name in self.fact_fields], initial=list(labels)
        )
        for name in self.fact_fields:
            usual = "Expected answer" if name == "reference" else plain_label(name.rpartition(".")[2]).capitalize()
            self.fields[f"label:{name}"] = forms.CharField(
                label=f"Label for {name}", required=False, max_length=100, initial=labels.get(name, usual)
            )
        self.file_count = len(guide.files) + 1
        for row, (name, text) in enumerate([*guide.files, ("", "")]):
            self.fields[f"file_name_{row}"] = forms.CharField(
                label="File name", required=False, max_length=200, initial=name
            )
            self.fields[f"file_text_{row}"] = forms.CharField(
                label="Its text", required=False, max_length=60_000, initial=text, widget=forms.Textarea({"rows": 3})
            )

    def fact_rows(self) -> list[tuple[str, str, forms.BoundField]]:
        return [
            (name, example, self[f"label:{name}"])
            for name, example in zip(self.fact_fields, self.examples, strict=True)
        ]

    def file_rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"file_name_{row}"], self[f"file_text_{row}"]) for row in range(self.file_count)]

    def clean_action_pattern(self) -> str:
        pattern: str = self.cleaned_data["action_pattern"]
        if self.data.get("action_rule") == "custom" and not pattern.strip():
            raise forms.ValidationError("Write the pattern, or choose another rule.")
        try:
            compiled(pattern)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            raise forms.ValidationError(f"This is not a valid pattern ({cause}).") from error
        return pattern

    def clean_glossary(self) -> dict[str, str]:
        terms = {}
        for number, line in enumerate(self.cleaned_data["glossary"].splitlines(), 1):
            term, _, meaning = (part.strip() for part in line.partition(":"))
            if term and meaning:
                terms[term] = meaning
            elif line.strip():
                raise forms.ValidationError(f"Line {number} needs a term, a colon and its meaning.")
        return terms

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        files = [(typed.get(f"file_name_{row}"), typed.get(f"file_text_{row}")) for row in range(self.file_count)]
        for row, (name, text) in enumerate(files):
            if text and name == "":
                self.add_error(f"file_name_{row}", "Name the file, or empty its text to remove it.")
        return {
            **{name: typed.get(name) for name in ("action_rule", "action_pattern", "files_field", "glossary")},
            "facts": [[typed.get(f"label:{name}") or name, name] for name in typed.get("facts", ())],
            "files": [[name, text] for name, text in files if name],
        }
