"""The admin area's forms."""

from typing import Any

from django import forms

from accounts.forms.fields import LastDayField, TextField
from accounts.models import Domain, Organisation, Tier


class StandingForm(forms.Form):
    """What an account may do, whether it exists or is being invited."""

    tier = forms.ModelChoiceField(
        Tier.objects.all(),
        label="Clearance",
        help_text="The highest tier of environment they may open.",
        empty_label=None,
    )
    organisation = forms.ModelChoiceField(Organisation.objects.all(), required=False, empty_label="None")
    is_researcher = forms.BooleanField(
        label="Researcher", help_text="Opens every environment within their clearance, and runs audits.", required=False
    )
    is_admin = forms.BooleanField(
        label="Admin", help_text="Manages people and vetting. Does not see environments.", required=False
    )
    is_vendor_manager = forms.BooleanField(
        label="Vendor manager", help_text="Invites and follows their own organisation’s people.", required=False
    )


class PersonForm(StandingForm):
    name = forms.CharField(max_length=120)


class InviteForm(StandingForm):
    email = forms.EmailField(label="Email address", help_text="They will sign in with it.", max_length=254)

    field_order = ["email"]


class VettingForm(forms.Form):
    domain = forms.ModelChoiceField(Domain.objects.all(), empty_label="Choose a domain")
    evidence = TextField(help_text="What you checked, such as a licence, a degree or a work sample.", max_length=4000)
    expires_at = LastDayField(label="Last valid day (optional)", required=False)


class NameForm(forms.Form):
    name = forms.CharField()


class TierBelowField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"Just below {obj}"


class TierForm(NameForm):
    below = TierBelowField(Tier.objects.order_by("-rank"), label="Place", required=False, empty_label="At the top")


class PeopleFilter(forms.Form):
    q = forms.CharField(label="Name, address, organisation or domain", required=False, widget=forms.SearchInput)
