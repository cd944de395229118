import json
from collections.abc import Sequence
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
        super().__init__(None if data is None else data.copy(), initial=sheet.answers() if data is None else None)
        self._sheet = sheet  # Out of a template's reach, since it holds the rollout.
        self.keep_url, self.quote_url, self.author = sheet.url("keep-{}"), sheet.url("{}-quote"), sheet.author.public_id
        self.options = [{"value": value, "name": name, "hint": HINTS[value]} for value, name in choices]
        self.breakable = breakable_among(sheet.clauses)
        self.citable = list({clause.key: clause for clause in [*self.breakable, *sheet.clauses]}.values())
        self.fields["clauses"] = forms.MultipleChoiceField(
            label="What does it break?", required=False, choices=[(c.key, c.text) for c in self.breakable]
        )
        self.fields["pasted_clause"] = self._clause_field("They bear on", "The first clause that I ticked")
        self.order_fields(AS_SHOWN)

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
        if self.is_bound or self.has_draft or any(self.initial.get(name) for name in WRITTEN):
            return None
        clauses = [(clause.key, clause.kind, clause.text) for clause in self.citable]
        return type(self), self.options, clauses, len(self.breakable), self.initial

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

    def _clause_field(self, label: str, blank: str) -> forms.ChoiceField:
        choices = [(clause.key, _shortened(f"{clause.key}: {clause.text}")) for clause in self.citable]
        return forms.ChoiceField(label=label, required=False, choices=[("", blank), *choices])


@lru_cache(maxsize=1000)
def _shortened(clause: str) -> str:
    return Truncator(clause).chars(80)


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
        self.fields["ruling_clause"] = self._clause_field("Clause that it explains", "Choose a clause")
        self.order_fields([*AS_SHOWN, "ruling_clause", "ruling"])
