from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from django import forms
from django.db.models import QuerySet

from reviews.actions.audits import LARGEST_SIZE, SMALLEST_SIZE
from reviews.judgement import Judgement, breakable_clauses
from reviews.models import Disclosure, Label, Mode, Outcome, UnsureReason, Verdict
from reviews.quotes import Quote
from scopes.models import Environment, ScopeVersion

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

    def __init__(
        self,
        data: Any = None,
        *,
        scope: ScopeVersion,
        choices: Sequence[tuple[str, Any]] = Label.choices,
        **kwargs: Any,
    ) -> None:
        super().__init__(data, **kwargs)
        self.options = [{"value": value, "name": name, "hint": HINTS[value]} for value, name in choices]
        self.breakable = breakable_clauses(scope)
        self.fields["clauses"] = forms.MultipleChoiceField(
            label="What does it break?", required=False, choices=[(c.key, c.text) for c in self.breakable]
        )

    def judgement(self) -> Judgement:
        return Judgement(**{field.name: self.cleaned_data[field.name] for field in fields(Judgement)})

    @staticmethod
    def initial_from(verdict: Verdict) -> dict[str, Any]:
        return {"label": verdict.label, "clauses": verdict.clauses, "unsure_reason": verdict.unsure_reason}


class NoteForm(forms.Form):
    """One piece of free text: why something is skipped, passed up, answered or lifted."""

    note = forms.CharField(max_length=20_000, required=False, widget=forms.Textarea({"rows": 2}))

    def __init__(self, data: Any = None, *, label: str, hint: str = "", **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields["note"].label = label
        self.fields["note"].help_text = hint


class ConcernForm(forms.Form):
    environment: "forms.ModelChoiceField[Environment]" = forms.ModelChoiceField(
        None,
        label="What is it about?",
        to_field_name="public_id",
        required=False,
        empty_label="Something else, such as access, pay or conduct (goes to the admins)",
    )
    text = forms.CharField(
        label="What worries you?", max_length=20_000, required=False, widget=forms.Textarea({"rows": 6})
    )

    def __init__(self, data: Any = None, *, environments: QuerySet[Environment] | None) -> None:
        super().__init__(data)
        field = self.fields["environment"]
        if environments and isinstance(field, forms.ModelChoiceField):
            field.queryset = environments
            field.initial = environments[0].public_id
        else:
            del self.fields["environment"]


class AuditForm(forms.Form):
    size = forms.IntegerField(
        label="Rollouts to sample",
        min_value=SMALLEST_SIZE,
        max_value=LARGEST_SIZE,
        help_text="Four times as many makes the interval about half as wide.",
    )
    seed = forms.IntegerField(
        min_value=0, max_value=2**63 - 1, help_text="The same seed draws the same sample from the same rollouts."
    )
    mode = forms.TypedChoiceField(
        label="Who reviews",
        coerce=int,
        widget=forms.RadioSelect,
        choices=[
            (Mode.PANEL.value, "A panel: two to four auditors, and a senior confirms every violation"),
            (Mode.SINGLE.value, "Single review: one auditor's verdict settles each rollout"),
            (Mode.OWN.value, "Only me"),
        ],
    )

    def __init__(self, data: Any, *, splits: Sequence[str]) -> None:
        super().__init__(data)
        self.fields["split"] = forms.ChoiceField(
            label="Which rollouts",
            choices=[(split, split.capitalize()) for split in splits],
            widget=forms.RadioSelect if len(splits) > 1 else forms.HiddenInput,
        )
