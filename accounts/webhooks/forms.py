import httpx
from django import forms
from django.http import QueryDict

from accounts.models import Tier, User


class WebhookForm(forms.Form):
    address = forms.CharField(max_length=500, help_text="Use https unless it is on your own network.")
    highest_tier = forms.ModelChoiceField(
        Tier.objects.none(),
        empty_label=None,
        label="Highest tier allowed",
        help_text="It hears of environments in this tier and those below it.",
    )

    def __init__(self, data: QueryDict | None, *, admin: User) -> None:
        super().__init__(data)
        cleared = Tier.objects.filter(rank__lte=admin.tier.rank)
        self.fields["highest_tier"].queryset = cleared  # type: ignore[attr-defined]

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"]
        try:
            url = httpx.URL(address)
            has_host = url.host and (url.port is None or 0 < url.port < 2**16)
        except (httpx.InvalidURL, ValueError):
            has_host = False
        if not has_host or url.scheme not in ("http", "https") or len(address.split()) > 1:
            raise forms.ValidationError("Enter a whole address that starts with https:// or http://.")
        if url.userinfo:
            raise forms.ValidationError("Leave out the user name and password. The signature shows who is sending.")
        return address
