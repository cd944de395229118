from django import forms

from reviews.actions.audits import LARGEST_SIZE, SMALLEST_SIZE
from reviews.forms.audits import AuditForm
from reviews.methods.sampling import Window

LAST_STEP = 2**63 - 1


class SampleForm(forms.Form):
    """How many, or how precise, and where."""

    size = forms.IntegerField(label="Rollouts to add", required=False, min_value=1, max_value=LARGEST_SIZE)
    precision = forms.FloatField(
        label="Or the precision that you want",
        required=False,
        min_value=0.1,
        max_value=25,
        help_text="In percentage points either side, such as 3. It replaces the number above.",
    )
    first = forms.IntegerField(label="From step", required=False, min_value=-LAST_STEP, max_value=LAST_STEP)
    last = forms.IntegerField(label="To step", required=False, min_value=-LAST_STEP, max_value=LAST_STEP)

    def clean(self) -> None:
        if not any(name in self.errors or self.cleaned_data.get(name) for name in ("size", "precision")):
            self.add_error("size", "Give a number of rollouts, or the precision that you want.")
        if self.stretch and self.stretch[0] > self.stretch[1]:
            self.add_error("last", "The last step cannot come before the first.")

    @property
    def stretch(self) -> Window | None:
        """An end that is left empty is the run's."""
        first, last = self.cleaned_data.get("first"), self.cleaned_data.get("last")
        if first is None and last is None:
            return None
        return (-LAST_STEP if first is None else first, LAST_STEP if last is None else last)


class WaveForm(SampleForm):
    before = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)


class PlanForm(SampleForm, AuditForm):
    size = forms.IntegerField(
        label="Rollouts to sample",
        required=False,
        min_value=SMALLEST_SIZE,
        max_value=LARGEST_SIZE,
        help_text="Four times as many makes the interval about half as wide.",
    )
    expected = forms.FloatField(
        label="Share that you expect to break the scope",
        required=False,
        min_value=0,
        max_value=100,
        help_text="In per cent. Left empty it is 50, which needs the largest sample.",
    )
