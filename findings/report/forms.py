from typing import Any

from django import forms

from findings.report.actions import NO_REASON
from findings.report.models import Stance


class SignatureForm(forms.Form):
    stance = forms.ChoiceField(
        label="Do you stand behind this report?",
        choices=[
            (Stance.SIGN_OFF, "I sign off: it is a fair account of the audit"),
            (Stance.DISSENT, "I dissent: I disagree with some or all of it"),
        ],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose whether you sign off or dissent."},
    )
    statement = forms.CharField(
        label="Your statement",
        help_text="Needed for a dissent. It opens the report, word for word. Leave out the auditors' names.",
        required=False,
        max_length=20_000,
        widget=forms.Textarea(attrs={"rows": 6}),
    )

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("stance") == Stance.DISSENT and self.cleaned_data.get("statement") == "":
            self.add_error("statement", NO_REASON)
        return self.cleaned_data
