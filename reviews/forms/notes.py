"""Free text: a note, or a concern."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from scopes.models import Environment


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
