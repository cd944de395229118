from collections.abc import Iterable
from typing import Any

from django import forms

from accounts.forms.fields import TextField
from accounts.models import Domain, Organisation
from scopes.conflicts.actions import clean_parties
from scopes.exposure.models import FEWEST_FOR_A_SHARE, ExposureLimits


class LimitsForm(forms.ModelForm):
    class Meta:
        model = ExposureLimits
        fields = ["per_person", "per_organisation", "percent"]
        labels = {
            "per_person": "When one person knows this many environments",
            "per_organisation": "When one organisation’s people know this many between them",
            "percent": "When either knows this percentage of all environments",
        }
        help_texts = {"percent": f"This protects a small portfolio. It applies from {FEWEST_FOR_A_SHARE} environments."}


class FilterForm(forms.Form):
    q = forms.CharField(label="Name", required=False, max_length=120)
    organisation = forms.ChoiceField(required=False)
    domain = forms.ChoiceField(required=False)
    warned = forms.BooleanField(label="Only those who know too much", required=False)

    def __init__(self, data: Any, organisations: Iterable[Organisation], domains: Iterable[Domain]) -> None:
        super().__init__(data)
        for name, rows in (("organisation", organisations), ("domain", domains)):
            choices = sorted({(str(row.public_id), row.name) for row in rows}, key=lambda choice: choice[1])
            self.fields[name].choices = [("", "All"), *choices]  # type: ignore[attr-defined]


class PartiesForm(forms.Form):
    names = TextField(
        label="Add organisations",
        help_text="One on each line. Case, punctuation and endings such as Ltd do not matter. Add short names and "
        "parent companies too.",
        max_length=6000,
        error_messages={"required": "Enter an organisation’s name."},
    )

    def clean_names(self) -> list[str]:
        return clean_parties(self.cleaned_data["names"].splitlines())
