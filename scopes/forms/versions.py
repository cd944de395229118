from django import forms


class VersionForm(forms.Form):
    """An edit that remembers which version it started from, so that it cannot bury someone else's unseen."""

    based_on = forms.IntegerField(widget=forms.HiddenInput)

    def rebase(self, number: int) -> None:
        """For once the author has been shown the newer version: their next save goes through."""
        self.data = {**dict(self.data.items()), "based_on": number}
