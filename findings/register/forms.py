from typing import Any

from django import forms

from findings.register import reaudit
from findings.register.access import possible_owners
from findings.register.actions import DESIGNERS_FIELDS, LABELS
from findings.register.models import Finding, Fix, Kind, Severity, State
from reviews.models import Audit
from scopes.models import Environment


def _text(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.Textarea({"rows": 3})
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=5000, widget=widget)


class FindingForm(forms.Form):
    title = forms.CharField(
        label=LABELS["title"], max_length=200, help_text="The designer reads all of this, so name no auditor or canary."
    )
    kind = forms.ChoiceField(choices=Kind)
    severity = forms.TypedChoiceField(choices=Severity, coerce=int, initial=Severity.MEDIUM)
    may_teach = _text(LABELS["may_teach"], "Optional, and shown as a hypothesis.")
    fix = forms.ChoiceField(label=LABELS["fix"], choices=[("", "Not decided yet"), *Fix.choices], required=False)
    fix_note = _text(LABELS["fix_note"], "Optional.")

    def __init__(self, data: Any, *, environment: Environment, initial: dict[str, Any], judging: bool = True) -> None:
        super().__init__(data, initial=initial)
        self.fields["owner"] = forms.ModelChoiceField(
            possible_owners(environment), to_field_name="public_id", required=False, empty_label="Nobody yet"
        )
        if not judging:
            self.fields = {name: self.fields[name] for name in DESIGNERS_FIELDS}
        for field in self.fields.values():
            field.show_hidden_initial = "key" not in initial  # So that an edit saves only what its author changed.


class MoveForm(forms.Form):
    state = forms.ChoiceField()
    note = _text("Note", "Needed to dismiss or reopen it.")

    def __init__(self, data: Any, *, finding: Finding, judging: bool) -> None:
        super().__init__(data, initial={"state": finding.state})
        barred = [State.VERIFIED] if judging else [State.VERIFIED, State.DISMISSED]
        self.fields["state"] = forms.ChoiceField(choices=[(one.value, one.label) for one in State if one not in barred])


class ScoresForm(forms.Form):
    file = forms.FileField(label="New scores", help_text="CSV, JSON or JSON Lines, with an “id” and a “score” a row.")


class AuditChoice(forms.ModelChoiceField):
    def label_from_instance(self, audit: Audit) -> str:
        return f"{audit.part.run}, audit {audit.number}"


class AuditForm(forms.Form):
    def __init__(self, data: Any, *, finding: Finding) -> None:
        super().__init__(data)
        self.fields["audit"] = AuditChoice(reaudit.audits_since(finding), to_field_name="public_id", empty_label=None)
