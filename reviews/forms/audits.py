from collections.abc import Sequence
from typing import Any

from django import forms

from reviews.models import Mode


class AuditForm(forms.Form):
    """What any audit needs besides its size."""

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
