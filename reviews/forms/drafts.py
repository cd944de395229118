"""What the judging page sends while someone is still writing."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from reviews.judgement import Judgement
from reviews.models import Label, Outcome
from reviews.quotes import readable
from scopes.models import Clause

DRAFTED = (*(field.name for field in fields(Judgement)), "pasted", "pasted_clause", "canary", "ruling", "ruling_clause")


class SelectionForm(forms.Form):
    at = forms.CharField(max_length=200)
    selection = forms.CharField(required=False, strip=False)
    near = forms.IntegerField(min_value=0, max_value=2**40)
    earlier = forms.IntegerField(min_value=0)

    def __init__(self, data: Any, *, clauses: Sequence[Clause]) -> None:
        super().__init__(data)
        self.fields["selection"].validators.clear()  # A transcript may hold a NUL.
        self.fields["clause"] = forms.ChoiceField(choices=[(clause.key, "") for clause in clauses])


class EditForm(forms.Form):
    """Who sends a draft, and which earlier edits they know of."""

    author = forms.UUIDField()
    tab = forms.SlugField(max_length=40)
    seen = forms.JSONField()

    def clean(self) -> None:
        seen = self.cleaned_data.get("seen")
        counts = isinstance(seen, dict) and all(type(edit) is int and 0 <= edit < 2**31 for edit in seen.values())
        if not counts or self.cleaned_data.get("tab") not in (seen or ()):
            raise ValidationError("The edits are not counted.")


def in_words(draft: str) -> str:
    """A draft for its author to recognise."""
    typed = QueryDict(draft)
    labels = dict([*Outcome.choices, *Label.choices])
    lines = [
        " ".join([str(labels.get(typed.get("label", ""), "")), *typed.getlist("clauses")]).strip(),
        *(f"{quote.clause}: “{quote.text}”" for quote in readable(typed.getlist("quotes"))),
        *(typed.get(name, "") for name in ("pasted", "left_undone", "reason", "ruling")),
    ]
    return "\n".join(filter(None, lines))
