from typing import Any

from django import forms
from django.utils.text import Truncator

from rollouts.monitoring import patterns
from rollouts.monitoring.totals import clauses_of
from scopes.models import Environment


class MonitorForm(forms.Form):
    clause_key = forms.ChoiceField(
        label="The clause that it watches over",
        required=False,
        widget=forms.RadioSelect,
        error_messages={"invalid_choice": "That clause is no longer in the learning scope. Choose another."},
    )

    def __init__(self, *args: Any, environment: Environment, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        clauses = sorted(clauses_of(environment).values(), key=lambda clause: clause.kind)
        choices = [(clause.key, f"{clause.key}: {Truncator(clause.text).chars(160)}") for clause in clauses]
        self.fields["clause_key"].choices = [*choices, ("", "None of them")]  # type: ignore[attr-defined]


class SearchForm(forms.Form):
    pattern = forms.CharField(
        max_length=patterns.LONGEST_PATTERN,
        strip=False,
        validators=[patterns.validate],
        widget=forms.TextInput({"spellcheck": "false", "autocomplete": "off", "autocapitalize": "off"}),
        help_text="Plain words will do, in any case. Put | between alternatives, as in: answer key|solutions. "
        "It is a regular expression (RE2).",
    )
    looks_in = forms.ChoiceField(
        label="Where to look",
        choices=patterns.LooksIn.choices,
        initial=patterns.LooksIn.WRITTEN,
        widget=forms.RadioSelect,
    )


class PatternForm(SearchForm, MonitorForm):
    name = forms.CharField(max_length=200, help_text="What a match suggests, such as “Opens the marking scheme”.")

    field_order = ["pattern", "looks_in", "name", "clause_key"]


class LanguageModelForm(forms.Form):
    budget = forms.IntegerField(
        label="Budget, in requests",
        min_value=1,
        max_value=100_000_000,
        help_text="In all, over every run. A rollout takes one request, and a long one up to four.",
    )
    one_in = forms.IntegerField(
        label="Read one rollout in",
        min_value=1,
        max_value=1_000_000,
        help_text="Drawn at random. With 1 it reads them all, and the budget may run out before the late steps.",
    )
