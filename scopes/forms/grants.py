from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.html import format_html

from accounts.forms.fields import LastDayField
from accounts.models import Organisation, User
from scopes.eligibility import Eligibility
from scopes.models import REVIEWING_ROLES, Role

USUAL_TERM = timedelta(days=90)

DUTIES = {
    Role.AUDITOR: "Reviews the rollouts handed to them.",
    Role.SENIOR: "Also decides escalations and confirms canaries.",
    Role.LEAD: "A senior who also sees the grader, runs and results.",
    Role.RED_TEAMER: "Reads the prompt, sandbox and grader.",
    Role.DESIGNER: "Writes the design and the scope. Can never review here afterwards.",
}


def usual_last_day() -> date:
    return timezone.localdate() + USUAL_TERM


class EndDateForm(forms.Form):
    expires_at = LastDayField(label="Last day of access", initial=usual_last_day)


class GrantForm(EndDateForm):
    user = forms.ModelChoiceField(
        User.objects.all(), label="Person", to_field_name="public_id", error_messages={"required": "Choose a person."}
    )
    role = forms.ChoiceField(
        choices=[
            (role, format_html('<span>{}<span class="duty">{}</span></span>', role.label, DUTIES[role]))
            for role in Role
        ],
        initial=Role.AUDITOR,
        widget=forms.RadioSelect,
    )

    field_order = ["user", "role"]

    def __init__(self, *args: Any, eligibility: Eligibility, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        ready: list[tuple[str, str]] = []
        others: list[tuple[str, str]] = []
        for person in User.objects.filter(is_active=True).select_related("tier", "organisation"):
            # The others stay in the list: some roles need no vetting, and a refusal says what is missing.
            group = others if eligibility.obstacles(person, Role.AUDITOR) else ready
            group.append((str(person.public_id), f"{person.name} ({person.email})"))
        groups = [("Cleared and vetted to review", ready), ("Cannot review this environment", others)]
        self.fields["user"].widget.choices = [("", "Choose a person"), *(group for group in groups if group[1])]


class TeamGrantForm(EndDateForm):
    organisation = forms.ModelChoiceField(
        Organisation.objects.all(),
        to_field_name="public_id",
        empty_label="Choose an organisation",
        error_messages={"required": "Choose an organisation."},
    )
    role = forms.ChoiceField(choices=[(role, role.label) for role in (*REVIEWING_ROLES, Role.RED_TEAMER)])

    field_order = ["organisation", "role"]
