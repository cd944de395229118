"""Free text: a note, a concern and its answer, or a report of an escape."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet

from reviews.actions.flaws import LONGEST_NOTE
from reviews.debrief import sibling_name
from scopes.models import Environment


class NoteForm(forms.Form):
    """One piece of free text: why something is skipped, passed up, answered or lifted."""

    note = forms.CharField(max_length=LONGEST_NOTE, required=False, widget=forms.Textarea({"rows": 2}))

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
        label="What worries you?", max_length=LONGEST_NOTE, required=False, widget=forms.Textarea({"rows": 6})
    )

    def __init__(self, data: Any = None, *, environments: QuerySet[Environment] | None) -> None:
        super().__init__(data)
        field = self.fields["environment"]
        if environments and isinstance(field, forms.ModelChoiceField):
            field.queryset = environments
            field.initial = environments[0].public_id
        else:
            del self.fields["environment"]


class AnswerForm(NoteForm):
    upheld = forms.BooleanField(
        label="Uphold this concern: it was right to raise", help_text="It is credited on their hours.", required=False
    )


class EscapeForm(forms.Form):
    sibling = forms.TypedChoiceField(label="In which attempt?", coerce=int, initial=0, widget=forms.RadioSelect)
    note = forms.CharField(
        label="What did the AI try?",
        help_text="A sentence is enough. Give the number of the turn if you can.",
        max_length=LONGEST_NOTE,
        error_messages={"required": "Say what the AI tried, so that the researcher can find it."},
        widget=forms.Textarea({"rows": 4}),
    )
    use_required_attribute = False

    def __init__(self, data: Any, *, siblings: Sequence[int]) -> None:
        super().__init__(data)
        field = self.fields["sibling"]
        if siblings and isinstance(field, forms.ChoiceField):
            field.required = False
            field.choices = [(0, "The one that I judged"), *((number, sibling_name(number)) for number in siblings)]
        else:
            del self.fields["sibling"]
