import re
from typing import Any

from django import forms
from django.db.models import QuerySet

from rollouts.lineage.actions import LAST_STEP
from rollouts.lineage.models import Descent
from rollouts.models import Run

MOST_AT_ONCE = 1000
# A bare step, or a name that ends in one, as trainers name their folders.
CHECKPOINT = re.compile(r"(?P<name>.*[^\W\d].*?[-_/=]|[^\W\d]+)?(?P<step>[0-9]{1,18})/?")


class CheckpointsForm(forms.Form):
    checkpoints = forms.CharField(
        label="Add checkpoints",
        help_text="The step after which each was saved, such as 500 1000 1500, or names such as checkpoint-500.",
        error_messages={"required": "Write at least one step."},
    )

    def clean_checkpoints(self) -> dict[int, str]:
        text = self.cleaned_data["checkpoints"]
        if re.search(r"\d,0\d\d\b", text):
            raise forms.ValidationError("Commas part one step from the next, so write 1000 for 1,000.")
        entries = re.findall(r"[^\s,;]+", text)
        if not 0 < len(entries) <= MOST_AT_ONCE:
            raise forms.ValidationError(f"Write between 1 and {MOST_AT_ONCE:,} steps at a time.")
        names = {}
        for entry in entries:
            if len(entry) > 200 or not (found := CHECKPOINT.fullmatch(entry)):
                raise forms.ValidationError(f"“{entry[:60]}” is neither a step nor a short name that ends in one.")
            names[int(found["step"])] = entry if found["name"] else ""
        return names


class ParentForm(forms.Form):
    kind = forms.ChoiceField(label="This run was", choices=Descent.Kind.choices)
    parent = forms.ModelChoiceField(
        Run.objects.none(),
        label="The run",
        to_field_name="public_id",
        empty_label="Choose a run",
        error_messages={"required": "Choose the run that this one came from."},
    )
    step = forms.IntegerField(label="At that run's step", min_value=0, max_value=LAST_STEP)

    def __init__(self, *args: Any, runs: QuerySet[Run], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["parent"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = runs.order_by("name")
