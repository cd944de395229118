from typing import Any

from django import forms

from accounts.models import User
from scopes.access import environments_for
from scopes.models import Token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Where it will be used, so that you know what revoking it stops.")
    kind = forms.ChoiceField(label="For", choices=Token.Kind, initial=Token.Kind.TRAINER, widget=forms.RadioSelect)
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=366, initial=90)

    def __init__(self, data: Any, *, user: User) -> None:
        super().__init__(data)
        self.fields["environments"] = forms.ModelMultipleChoiceField(
            environments_for(user),
            to_field_name="public_id",
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="A researcher's token with none ticked covers all that you are cleared for.",
        )
        self.order_fields(["name", "kind", "environments"])
