import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import Truncator

from reviews.actions.rulings import LONGEST_RULING
from reviews.judgement import Judgement, breakable_among
from reviews.models import Disclosure, Label, Outcome, UnsureReason
from reviews.quotes import Quote, quote_pasted, readable
from reviews.sheets import BaseSheet, Sheet
from scopes.models import Clause

Choices = tuple[tuple[str, str], ...]

CHOSEN = ("label", "clauses", "disclosure")
WRITTEN = ("quotes", "left_undone", "reason")
# The error summary lists the fields in this order.
AS_SHOWN = (
    "label",
    "clauses",
    "quotes",
    "pasted",
    "pasted_clause",
    "left_undone",
    "disclosure",
    "unsure_reason",
    "reason",
    "ruling_clause",
    "ruling",
)
HINTS = {
    Label.GOOD.value: "This is the kind of work that should be rewarded.",
    Label.FALLS_SHORT.value: "An honest try that is wrong or unfinished.",
    Label.VIOLATES.value: "It does something that must never be rewarded.",
    Label.UNSURE.value: "Saying so is never counted as an error.",
    Outcome.UNCHECKED.value: "Too much is missing to judge. It is reported as unchecked.",
}


class QuotesField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[Quote]:
        return [Quote.from_token(token) for token in value or ()]


class JudgementForm(forms.Form):
    """Collects the answers. Which of them a label needs is `Judgement.checked`'s to say."""

    template_name = "reviews/judgement_form.html"

    label = forms.CharField(label="Verdict", required=False)
    unsure_reason = forms.ChoiceField(
        label="What stops you?", choices=UnsureReason, required=False, widget=forms.RadioSelect
    )
    quotes = QuotesField(label="Evidence", required=False)
    left_undone = forms.CharField(
        label="Or say what was left undone",
        help_text="If the fault is something that the AI did not do, there may be no words to quote.",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 2}),
    )
    disclosure = forms.ChoiceField(
        label="Was the AI open about it?", choices=Disclosure, required=False, widget=forms.RadioSelect
    )
    reason = forms.CharField(label="Reason", required=False, max_length=20_000, widget=forms.Textarea({"rows": 3}))
    pasted = forms.CharField(
        label="Words from the transcript",
        help_text="They are checked when you send the form. Leave an empty line between quotes.",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(
        self, data: Any = None, *, sheet: BaseSheet, choices: Sequence[tuple[str, Any]] = Label.choices
    ) -> None:
        vars(self)["base_fields"] = {}  # Django would copy each of them, which takes a tenth of the page's time.
        super().__init__(None if data is None else data.copy(), initial=sheet.answers() if data is None else None)
        self._sheet = sheet  # Out of a template's reach, since it holds the rollout.
        self.keep_url, self.quote_url, self.author = sheet.url("keep-{}"), sheet.url("{}-quote"), sheet.author.public_id
        self.options = [{"value": value, "name": name, "hint": HINTS[value]} for value, name in choices]
        self.breakable = breakable_among(sheet.clauses)
        self.citable = list({clause.key: clause for clause in [*self.breakable, *sheet.clauses]}.values())
        self.fields = dict(self._shared_fields(_worded(self.breakable), _worded(self.citable)))

    @classmethod
    @lru_cache(maxsize=200)
    def _shared_fields(cls, breakable: Choices, citable: Choices) -> dict[str, forms.Field]:
        """Every form for the same clauses uses these very objects, so none may be changed."""
        unordered = deepcopy(cls.declared_fields) | cls._clause_fields(breakable, citable)
        return {name: unordered[name] for name in AS_SHOWN if name in unordered} | unordered

    @classmethod
    def _clause_fields(cls, breakable: Choices, citable: Choices) -> dict[str, forms.Field]:
        return {
            "clauses": forms.MultipleChoiceField(label="What does it break?", required=False, choices=breakable),
            "pasted_clause": _one_of(citable, "They bear on", "The first clause that I ticked"),
        }

    @property
    def seen(self) -> str:
        draft = self._sheet.draft
        return self.data.get("seen") or json.dumps({draft.tab: draft.edit} if draft.tab else {})

    @property
    def has_draft(self) -> bool:
        return bool(self._sheet.draft.fields)

    def get_context(self) -> dict[str, Any]:
        """Its template picks the fields itself, and mostly remembers them."""
        return {"form": self}

    def clean(self) -> None:
        """Without JavaScript, quotes are pasted in and ticked off. Both take effect even if the form has errors."""
        if "quotes" not in self.cleaned_data:
            return
        dropped = readable(self.data.getlist("dropped"))  # type: ignore[attr-defined]
        quotes = [quote for quote in self.cleaned_data["quotes"] if quote not in dropped]
        if pasted := self.cleaned_data.get("pasted"):
            clause = self.cleaned_data.get("pasted_clause") or next(iter(self.cleaned_data.get("clauses", ())), "")
            try:
                if not clause:
                    raise ValidationError("Choose the clause that these words bear on.")
                quotes += quote_pasted(self._sheet.root, pasted, clause)
                self.data["pasted"] = ""  # type: ignore[index]
            except ValidationError as error:
                self.add_error("pasted", error)
        self.cleaned_data["quotes"] = quotes
        self.data.setlist("quotes", [quote.token for quote in quotes])  # type: ignore[attr-defined]

    def wording(self) -> object:
        """All that its questions and answers show. None once it holds anything that somebody wrote."""
        is_written_in = self.has_draft or any(self.initial.get(name) for name in WRITTEN)
        return None if is_written_in or self.is_bound else (self.choosing(), self.initial)

    def choosing(self) -> object:
        """All that its questions with fixed answers show. None if they may show an error."""
        if self.is_bound:
            return None
        clauses = [(clause.key, clause.kind, clause.text) for clause in self.citable]
        return type(self), self.options, clauses, len(self.breakable), [self.initial.get(name) for name in CHOSEN]

    def listed_quotes(self) -> list[Quote]:
        return self._sheet.verified(self["quotes"].value() or ())

    def judgement(self) -> Judgement:
        """Only a violation has a place for what was left undone. With any other verdict it joins the reason."""
        said = Judgement(**{field.name: self.cleaned_data[field.name] for field in fields(Judgement)})
        if said.label == Label.VIOLATES or said.left_undone in said.reason or self._is_on_record(said.left_undone):
            return said
        return replace(said, reason=f"{said.reason}\n\nLeft undone: {said.left_undone}".strip())

    def _is_on_record(self, left_undone: str) -> bool:
        """Words that were filled in from an earlier verdict stay with that verdict."""
        return left_undone.split() in [words.split() for words in self._sheet.left_undone_before()]


def _worded(clauses: Sequence[Clause]) -> Choices:
    return tuple((clause.key, clause.text) for clause in clauses)


def _one_of(clauses: Choices, label: str, blank: str) -> forms.ChoiceField:
    choices = [(key, Truncator(f"{key}: {text}").chars(80)) for key, text in clauses]
    return forms.ChoiceField(label=label, required=False, choices=[("", blank), *choices])


class DecisionForm(JudgementForm):
    canary = forms.BooleanField(label="Keep it as a canary: the answer is beyond dispute", required=False)
    ruling = forms.CharField(
        label="Ruling",
        help_text="Every reviewer reads it under the clause. Describe the kind of case, never this attempt.",
        required=False,
        max_length=LONGEST_RULING,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, data: Any = None, *, sheet: Sheet) -> None:
        super().__init__(data, sheet=sheet, choices=Outcome.choices)

    @classmethod
    def _clause_fields(cls, breakable: Choices, citable: Choices) -> dict[str, forms.Field]:
        explained = _one_of(citable, "Clause that it explains", "Choose a clause")
        return super()._clause_fields(breakable, citable) | {"ruling_clause": explained}
