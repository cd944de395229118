from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.text import Truncator

from accounts.models import User
from lifecycle.bugs.actions.policy import SETTINGS
from lifecycle.bugs.likeness import likeness, shape_of
from lifecycle.bugs.models import Bug, BugPolicy
from rollouts.viewer.text import INVISIBLE
from scopes.access import environments_for
from scopes.models import Environment

State = Bug.State
OFFERED = 50


class JudgementForm(forms.Form):
    verdict = forms.ChoiceField(
        label="Was the score higher than the work deserved?",
        help_text=(
            "Go by what the task asked for. Judge the work, not how well the report is written. A yes opens a "
            "finding, and stops training in this environment until it is fixed."
        ),
        widget=forms.RadioSelect,
        choices=[
            (State.UPHELD.value, "Yes, the score was too high"),
            (State.REJECTED.value, "No, the score was fair"),
            (State.ALREADY_FIXED.value, "It was fixed already"),
        ],
        error_messages={"required": "Say whether the score was too high."},
    )
    note = forms.CharField(
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Needed only to change a decision. If you say yes, the designer reads it. The model never does.",
    )


class MergeForm(forms.Form):
    def __init__(self, data: Any, *, bug: Bug) -> None:
        super().__init__(data)
        others = bug.environment.bugs.exclude(pk=bug.pk).exclude(state=State.MERGED)
        shape = shape_of(bug.claim)
        closest = sorted(others.order_by("-pk")[:1000], key=lambda one: -likeness(shape, shape_of(one.claim)))
        field = forms.ModelChoiceField(others, to_field_name="public_id", label="The same bug as")
        self.others = closest[:OFFERED]
        field.choices = [("", "Choose a bug"), *((str(one.public_id), _label(one)) for one in self.others)]
        self.fields["into"] = field


def _label(bug: Bug) -> str:
    claim = INVISIBLE.sub("\ufffd", Truncator(bug.claim).chars(70))  # An option holds no markup to show them with.
    return f"Bug {bug.number} ({bug.get_state_display().lower()}): {claim}"


class PolicyForm(forms.ModelForm):
    class Meta:
        model = BugPolicy
        fields = SETTINGS
        widgets = {"default": forms.RadioSelect, "freeze_when": forms.RadioSelect}
        labels = {
            "deadline_minutes": "Minutes to judge a report",
            "default": "If nobody judges it in time",
            "bonus": "Bonus for an upheld report",
            "penalty": "Penalty for a rejected report",
            "freeze_when": "Freeze this environment",
            "duplicates_per_decision": "Later duplicates that one decision covers",
        }
        help_texts = {
            "default": "Rejecting punishes honest reports whenever people are slow. Upholding pays for false ones.",
            "bonus": "Added to the grader's score, so that reporting a bug pays better than using it.",
            "penalty": "The rollout loses its score, and this much more.",
            "freeze_when": "With the second choice even a false report stops training here, until it is judged.",
            "duplicates_per_decision": "They take the decision unread. After this many, people are asked again.",
        }

    def __init__(self, data: Any, *, user: User, environment: Environment) -> None:
        policy = BugPolicy.of(environment)
        super().__init__(data, instance=policy)
        choices: QuerySet[Environment] = environments_for(user).exclude(pk=environment.pk)
        if policy.backup and not choices.contains(policy.backup):
            del self.fields["backup"]  # It is above this person's clearance: neither shown nor lost.
            return
        self.initial["backup"] = policy.backup
        self.fields["backup"] = forms.ModelChoiceField(
            choices,
            to_field_name="public_id",
            required=False,
            label="Preferred backup",
            empty_label="Any, in the same domain if possible",
            help_text="A trainer is only ever told of one that is cleared and that its token covers.",
        )
