from typing import Any

from django import forms

from accounts.models import User
from scopes.access import environments_for, live_tokens
from scopes.models import Token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Where it will be used, so that you know what revoking it stops.")
    kind = forms.ChoiceField(label="For", choices=Token.Kind, initial=Token.Kind.TRAINER, widget=forms.RadioSelect)
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=366, initial=90)

    def __init__(self, data: Any, *, user: User) -> None:
        super().__init__(data)
        self.user = user
        self.fields["environments"] = forms.ModelMultipleChoiceField(
            environments_for(user),
            to_field_name="public_id",
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="A researcher's token with none ticked covers all that you are cleared for.",
        )
        self.order_fields(["name", "kind", "environments"])

    def clean_name(self) -> str:
        """So reloading the page that shows a new token does not make another."""
        name: str = self.cleaned_data["name"]
        if live_tokens(self.user).filter(name=name).exists():
            raise forms.ValidationError("You already have a token of this name. Choose another, or revoke that one.")
        return name
