from django import forms
from django.http import QueryDict

from findings.gates.actions import LONGEST_REASON, SETTINGS
from findings.gates.models import GatePolicy, Override, Watch


class PolicyForm(forms.ModelForm):
    class Meta:
        model = GatePolicy
        fields = SETTINGS
        widgets = {"hold": forms.RadioSelect}
        labels = {
            "hold": "Hold a run for review",
            "every": "Steps between boundaries",
            "threshold": "Threshold, in per cent",
            "sample_size": "Random sample",
            "flagged_cap": "Most flagged rollouts to review",
            "stop_at": "Violations that stop the run",
            "mode": "Who reviews",
        }
        help_texts = {
            "threshold": "Used only with the second choice: the run is held if more of its new rollouts are flagged.",
            "sample_size": "Rollouts at each gate. A clean sample of 20 can miss a hack in one rollout of ten.",
            "flagged_cap": "Those that scored furthest above their group come first.",
            "stop_at": "Confirmed by people, among one gate's rollouts.",
        }


class OverrideForm(forms.Form):
    answer = forms.ChoiceField(
        label="What should happen?", widget=forms.RadioSelect, error_messages={"required": "Choose what should happen."}
    )
    reason = forms.CharField(
        max_length=LONGEST_REASON,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="It is kept for good. The lead auditor can read it, and reports print it. The trainer cannot.",
        error_messages={"required": "Give your reason."},
    )

    def __init__(self, data: QueryDict | None, *, watch: Watch, held: bool, halted: bool) -> None:
        super().__init__(data)
        offered = {
            Override.Answer.CONTINUE: held or watch.stopped,
            Override.Answer.EXEMPT: halted or not watch.exempt,
            Override.Answer.RESUME: watch.exempt,
            Override.Answer.STOP: not watch.stopped,
        }
        # What was chosen stays valid, so that the action can tell a double click from a page that is out of date.
        chosen = data.get("answer") if data else None
        choices = [(one.value, one.label) for one, is_open in offered.items() if is_open or one == chosen]
        self.fields["answer"].choices = choices  # type: ignore[attr-defined]
