import httpx
from django import forms
from django.core.validators import RegexValidator
from django.http import QueryDict

from accounts.models import Tier, User
from rollouts.assistant.models import AssistantEndpoint

LONGEST_QUESTION = 300


class QuestionForm(forms.Form):
    question = forms.CharField(max_length=LONGEST_QUESTION)


class EndpointForm(forms.ModelForm):
    key = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        validators=[RegexValidator(r"\A[!-~]+\Z", "Paste the key again: it has a space or an unusual character.")],
        help_text="If the endpoint needs one. It is never shown again.",
    )

    class Meta:
        model = AssistantEndpoint
        fields = ["address", "model", "key", "context_tokens", "seconds", "highest_tier"]
        labels = {
            "context_tokens": "Context size, in tokens",
            "seconds": "Seconds to wait",
            "highest_tier": "Highest tier allowed",
        }
        help_texts = {
            "address": "An OpenAI-compatible API, usually ending in /v1. Use https unless it is on your own network.",
            "model": "Its name at that address.",
            "context_tokens": "A longer transcript is sent in parts of this size, eight at most.",
            "seconds": "For one question. After that, search answers.",
            "highest_tier": "Transcripts of this tier and those below it may be sent there.",
        }

    def __init__(self, data: QueryDict | None, *, admin: User, endpoint: AssistantEndpoint | None) -> None:
        initial = forms.model_to_dict(endpoint, exclude=["sealed_key"]) if endpoint else {}
        super().__init__(data, initial=initial)
        cleared = Tier.objects.filter(rank__lte=admin.tier.rank)
        self.fields["highest_tier"].queryset = cleared  # type: ignore[attr-defined]
        if endpoint and endpoint.sealed_key:
            self.fields["key"].help_text = "A key is stored. Leave this empty to keep it; a new address forgets it."

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"].rstrip("/").removesuffix("/chat/completions")
        try:
            url = httpx.URL(address)
            valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 2**16
        except (httpx.InvalidURL, ValueError):
            valid = False
        if not valid or any(letter.isspace() for letter in address):
            raise forms.ValidationError("Enter a whole address that starts with https:// or http://.")
        if url.userinfo or "?" in address or "#" in address:
            raise forms.ValidationError("Leave out any password, “?” or “#”. A key goes in its own field.")
        return address
