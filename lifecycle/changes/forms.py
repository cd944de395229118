from typing import Any

from django import forms
from django.utils.text import Truncator

from accounts.forms.fields import TextField
from reviews.actions.rulings import LONGEST_RULING
from scopes.forms.scope import ScopeForm
from scopes.models import ScopeVersion


class ProposalForm(ScopeForm):
    change_note = TextField(
        label="Why it should change",
        help_text="Auditors and seniors do not see this.",
        rows=2,
        error_messages={"required": "Say why the scope should change."},
    )


class RemarkForm(forms.Form):
    text = TextField(label="Your comment", required=False)


def _clause_choices(scope: ScopeVersion, blank: str) -> list[tuple[str, str]]:
    return [("", blank), *((one.key, f"{one.key}: {Truncator(one.text).chars(80)}") for one in scope.clauses.all())]


class QuestionForm(forms.Form):
    text = TextField(
        label="Your question",
        help_text="Describe the kind of case in general terms.",
        rows=4,
        error_messages={"required": "Write your question."},
    )

    def __init__(self, *args: Any, scope: ScopeVersion, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["clause"] = forms.ChoiceField(
            label="The nearest clause", choices=_clause_choices(scope, "None: the scope is silent"), required=False
        )


class AnswerForm(forms.Form):
    text = TextField(
        label="Your answer",
        help_text=(
            "It becomes a ruling that every reviewer reads without the question, so write a rule that stands alone. "
            f"At most {LONGEST_RULING} characters."
        ),
        error_messages={"required": "Write your answer."},
    )

    def __init__(self, *args: Any, scope: ScopeVersion, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["clause"] = forms.ChoiceField(
            label="Show it under this clause",
            choices=_clause_choices(scope, "Choose a clause"),
            error_messages={"required": "Choose the clause that the ruling explains."},
        )


class ReviewAgainForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    cases = forms.Field(widget=forms.MultipleHiddenInput, required=False)

    def clean_cases(self) -> list[Any]:
        return [forms.UUIDField().clean(value) for value in self.cleaned_data["cases"] or []]
