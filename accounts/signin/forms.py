from django import forms

from accounts.models import Tier


class CodeForm(forms.Form):
    code = forms.CharField(
        help_text="The six digits that your app shows now, or one of your recovery codes.",
        max_length=40,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric", "class": "code"}),
    )

    def clean_code(self) -> str:
        code = "".join(self.cleaned_data["code"].replace("-", "").split())
        if not (code.isascii() and code.isdigit()):
            raise forms.ValidationError("A code has only digits.")
        return code


class LowestTierField(forms.ModelChoiceField):
    def label_from_instance(self, obj: object) -> str:
        return f"Everyone cleared for {obj} or higher"


class RequirementForm(forms.Form):
    lowest = LowestTierField(Tier.objects.order_by("-rank"), label="Required of", required=False, empty_label="Nobody")
