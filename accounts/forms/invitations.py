"""Forms that invite people. Everyone is offered only what they may give."""

from typing import Any

from django import forms

from accounts.access import tiers_within_reach
from accounts.forms.fields import TextField
from accounts.models import Organisation, Tier, User
from accounts.roster import MOST_BYTES, Roster, UnreadableRosterError, decode, read_roster


class ClearanceForm(forms.Form):
    tier = forms.ModelChoiceField(Tier.objects.all(), label="Clearance", empty_label=None)

    def __init__(self, *args: Any, actor: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        tier = self.fields["tier"]
        assert isinstance(tier, forms.ModelChoiceField)
        tier.queryset = tiers_within_reach(actor)


class ColleagueForm(ClearanceForm):
    email = forms.EmailField(label="Email address", help_text="They will sign in with it.", max_length=254)

    field_order = ["email"]


class TeamForm(ClearanceForm):
    file = forms.FileField(
        label="CSV file",
        help_text="One person to a row, under the heading “email”. Columns for “name” and “clearance” are optional.",
        required=False,
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
    )
    rows = TextField(label="Or paste the rows", rows=6, required=False, strip=False, max_length=MOST_BYTES)
    organisation = forms.ModelChoiceField(Organisation.objects.all(), required=False, empty_label="None")

    field_order = ["file", "rows"]
    roster: Roster

    def __init__(self, *args: Any, actor: User, **kwargs: Any) -> None:
        super().__init__(*args, actor=actor, **kwargs)
        self.fields["tier"].help_text = "For the rows that name none."
        if not actor.is_admin:
            del self.fields["organisation"]

    def clean(self) -> None:
        upload, rows = self.cleaned_data.get("file"), self.cleaned_data.get("rows", "")
        if not (upload or rows.strip()):
            if not self.errors:
                self.add_error("file", "Choose a file, or paste the rows below.")
            return
        try:
            if upload:
                # The file's text goes into the box, where a row can be corrected without saving the file again.
                self.data = self.data.copy()  # type: ignore[attr-defined]
                rows = self.data["rows"] = decode(upload.read(MOST_BYTES + 1))
            self.roster = read_roster(rows)
        except UnreadableRosterError as error:
            self.add_error("file" if upload else "rows", str(error))
