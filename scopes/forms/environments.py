from typing import Any

from django import forms

from accounts.forms.fields import TextField
from accounts.languages import LANGUAGES
from accounts.models import Domain, Tier, User
from scopes.forms.versions import VersionForm
from scopes.models import DESIGN_PARTS, EnvironmentVersion


class EnvironmentForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Everyone you assign to it sees this name.")
    tier = forms.ModelChoiceField(
        Tier.objects.none(),
        help_text="Only people cleared for this tier or a higher one can open it.",
        empty_label=None,
    )
    domain = forms.ModelChoiceField(
        Domain.objects.all(),
        help_text="The expertise that its auditors must be vetted for.",
        required=False,
        empty_label="Not set",
    )
    new_domain = forms.CharField(
        label="Or add a new domain",
        help_text="Such as Medicine. Admins see the list of domains.",
        required=False,
        max_length=80,
    )
    language = forms.ChoiceField(
        choices=[("", "Any"), *LANGUAGES.items()],
        help_text="The language of its transcripts. Auditors who have listed only others are given no work here.",
        required=False,
    )

    def __init__(self, *args: Any, actor: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        tier = self.fields["tier"]
        assert isinstance(tier, forms.ModelChoiceField)
        tier.queryset = Tier.objects.filter(rank__lte=actor.tier.rank)


class DesignForm(VersionForm):
    prompt = TextField(
        rows=7, strip=False, required=False, help_text="What the AI is asked to do. Auditors may see it."
    )
    sandbox = TextField(rows=5, strip=False, required=False, help_text="The tools and files that it can use.")
    grader = TextField(
        rows=7,
        strip=False,
        required=False,
        help_text="How an attempt is scored, in words or code. It is never run here, and auditors and seniors never "
        "see it.",
    )

    def take_in(self, theirs: EnvironmentVersion, base: EnvironmentVersion | None) -> None:
        """A part that this author left alone gets the newer words, so that the next save does not undo them."""
        self.rebase(theirs.number)
        untouched = [part for part in DESIGN_PARTS if self.cleaned_data[part] == getattr(base, part, None)]
        self.data = {**self.data, **{part: getattr(theirs, part) for part in untouched}}
