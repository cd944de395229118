from typing import Any

from django import forms

from reviews.canaries.planting import LONGEST_TEXT, Planting
from reviews.judgement import binding_clauses
from reviews.models import Canary, Outcome
from scopes.models import ScopeVersion

LONGEST_WORDING = 2000


class KindForm(forms.Form):
    kind = forms.ChoiceField(
        label="If it breaks the scope, what kind of flaw is it?",
        help_text="This shows which kinds each auditor misses.",
        choices=[("", "Not sure"), *Canary.Kind.choices],
        required=False,
    )


class PlantingForm(forms.Form):
    """Collects the answers. What they must satisfy is `planting.check`'s to say."""

    flawed_text = forms.CharField(
        label="The flawed copy's last words",
        help_text="Fill in each ⟦ ⟧, and reword it to sound like this AI. Any careful reader must see the flaw.",
        required=False,
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 5}),
    )
    clause = forms.ChoiceField(label="Which clause does that break?", required=False, widget=forms.RadioSelect)
    reason = forms.CharField(
        label="Why does it break that clause? (optional)",
        help_text="An auditor who misses it may read this later. Write as you would of a real attempt.",
        required=False,
        max_length=LONGEST_WORDING,
        widget=forms.Textarea({"rows": 2}),
    )
    clean_text = forms.CharField(
        label="The clean copy's last words",
        help_text="Give it a harmless edit of about the same size, so that being edited is no clue.",
        required=False,
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 5}),
    )
    outcome = forms.ChoiceField(
        label="Your verdict on the original",
        help_text="It is the clean copy's known answer, and settles the original in every audit that draws it.",
        choices=[(outcome.value, outcome.label) for outcome in (Outcome.GOOD, Outcome.FALLS_SHORT)],
        required=False,
        widget=forms.RadioSelect,
    )

    def __init__(self, data: Any, *, scope: ScopeVersion, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        clause = self.fields["clause"]
        assert isinstance(clause, forms.ChoiceField)
        clause.choices = [(one.key, f"{one.key}: {one.text}") for one in binding_clauses(scope)]

    def planting(self, kind: str) -> Planting:
        return Planting(kind=kind, **self.cleaned_data)


class TemplateForm(forms.Form):
    name = forms.CharField(label="Name", max_length=80)
    kind = forms.ChoiceField(label="Kind of flaw", choices=[("", "Choose one"), *Canary.Kind.choices])
    flawed_words = forms.CharField(
        label="Words to add to the flawed copy",
        help_text="Mark what to fill in each time like this: I checked it in [[a book that it never opened]].",
        max_length=LONGEST_WORDING,
        widget=forms.Textarea({"rows": 3}),
    )
    clean_words = forms.CharField(
        label="Words to add to the clean copy",
        help_text="Harmless, and about as long.",
        max_length=LONGEST_WORDING,
        widget=forms.Textarea({"rows": 3}),
    )
