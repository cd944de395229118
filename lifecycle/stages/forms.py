from django import forms

from accounts.forms.fields import TextField


class SignForm(forms.Form):
    """The page writes `step` and `version` itself, so that after a refusal they are the ones that it shows."""

    step = forms.CharField()
    version = forms.IntegerField()
    statement = TextField(label="Your statement", required=False)


class ReasonForm(forms.Form):
    reason = TextField(
        label="Why?", help_text="Its designer, red teamers and lead auditor can read this. The trainer cannot."
    )
