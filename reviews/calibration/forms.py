from typing import Any

from django import forms

from accounts.forms.fields import TextField
from accounts.models import Domain
from reviews.models.calibration import PauseNote

Kind = PauseNote.Kind


def _reason(label: str, hint: str) -> forms.CharField:
    return TextField(label=label, help_text=hint, max_length=20_000, required=False)


class PauseForm(forms.Form):
    domain: "forms.ModelChoiceField[Domain]" = forms.ModelChoiceField(None, to_field_name="public_id", empty_label=None)
    note = _reason("Why are you pausing them?", "They will read this, and can appeal.")

    def __init__(self, data: Any, *, domains: list[Domain]) -> None:
        super().__init__(data)
        field = self.fields["domain"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = Domain.objects.filter(pk__in=[domain.pk for domain in domains])


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(
        label="What happens now?",
        choices=[
            ("reinstate", "Reinstate them. Any verdicts that were set aside stay so"),
            ("withdraw", "Withdraw the pause as a mistake. Their verdicts count again"),
            ("keep", "Keep the pause for now"),
        ],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose what happens now."},
    )
    note = _reason("Why?", "The auditor will read this. Say nothing of which attempts were canaries.")


class AdviceForm(forms.Form):
    advice = forms.ChoiceField(
        label="What do you make of it?",
        choices=[
            (Kind.SOUND, "The answers are defensible: withdraw the pause"),
            (Kind.TEACHABLE, "These are real errors, which the refresher should mend"),
            (Kind.UNSUITED, "The work does not suit their expertise"),
            (Kind.CARELESS, "The attempts do not seem to have been read"),
        ],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose what you advise."},
    )
