from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from accounts.forms.fields import LastDayField, TextField
from accounts.languages import LANGUAGES
from accounts.models import Domain

USUAL_TERM = timedelta(days=365)


def usual_last_day() -> date:
    return timezone.localdate() + USUAL_TERM


class AcceptTermsForm(forms.Form):
    accept = forms.BooleanField(
        label="I have read these terms and I accept them", error_messages={"required": "Tick the box to accept."}
    )


class ConflictsForm(forms.Form):
    organisations = TextField(
        label="Organisations that you have ties to",
        help_text="One on each line. Include employers, clients and companies that you invest in, if they build AI or "
        "could gain from what you see here.",
        required=False,
        max_length=4000,
    )
    details = TextField(
        label="What the ties are, or anything else that could sway you", required=False, max_length=4000
    )
    none = forms.BooleanField(label="I have no conflicts to declare", required=False)

    def clean(self) -> None:
        declared = self.cleaned_data.get("organisations") or self.cleaned_data.get("details")
        if declared and self.cleaned_data["none"]:
            self.add_error("none", "You have also written something above. Clear that, or untick this box.")
        elif not (declared or self.cleaned_data["none"] or self.errors):
            self.add_error("none", "Tick this box, or write your conflicts above.")


class LanguagesForm(forms.Form):
    languages = forms.MultipleChoiceField(
        label="Languages that you read well enough to judge work in your field",
        choices=sorted(LANGUAGES.items(), key=lambda language: language[0] != "en"),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one."},
    )


class ExpertiseForm(forms.Form):
    field = forms.CharField(
        label="Your field", help_text="One at a time, such as medicine, law or writing.", max_length=80
    )
    evidence = TextField(
        label="How can we check that you know it?",
        help_text="Give degrees, licences with their numbers and who issued them, years in practice, or links to "
        "your work. Only you and the lab’s admins read this.",
        rows=7,
        max_length=4000,
    )


class ApprovalForm(forms.Form):
    domain = forms.ModelChoiceField(
        Domain.objects.all(),
        label="Vet them for",
        help_text="They will see the name of this domain, and of no other.",
        empty_label="Choose a domain",
        error_messages={"required": "Choose a domain."},
    )
    expires_at = LastDayField(label="Last valid day", initial=usual_last_day)


class SendBackForm(forms.Form):
    reason = TextField(label="What is missing?", help_text="They read this, and can apply again.", max_length=2000)


class WaiverForm(forms.Form):
    reason = TextField(
        label="Why do they need no exam?", help_text="It is kept in the audit trail.", rows=2, max_length=1000
    )


class TermsForm(forms.Form):
    text = TextField(label="Terms", help_text="Plain text. Line breaks are kept.", rows=18, max_length=50_000)


def posted_version(data: Any) -> int:
    """The version of the terms that the page showed. No version is 0."""
    version = str(data.get("version", ""))
    return int(version) if version.isdecimal() and len(version) < 9 else 0
