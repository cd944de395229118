from datetime import date, timedelta

from django import forms
from django.http import QueryDict
from django.utils import timezone

from accounts.forms.fields import DayInput, PersonField, TextField
from accounts.models import Organisation, User
from reviews.hours.actions import MINUTES_IN_A_DAY
from reviews.hours.rates import USUAL_DUTIES
from reviews.models.hours import Duty


class PeriodForm(forms.Form):
    """This month, unless other days are asked for."""

    first = forms.DateField(label="From", widget=DayInput)
    last = forms.DateField(label="To", widget=DayInput)

    def __init__(self, asked: QueryDict) -> None:
        first, last = month_of(timezone.localdate())
        super().__init__({"first": first.isoformat(), "last": last.isoformat(), **asked.dict()})

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first"), self.cleaned_data.get("last")
        if first and last and last < first:
            self.add_error("last", "The last day cannot come before the first.")


class RateForm(forms.Form):
    organisation = forms.ModelChoiceField(
        Organisation.objects.all(), label="Vendor", to_field_name="public_id", required=False, empty_label="Everyone"
    )
    person = PersonField(
        User.objects.all(),
        label="Or one person",
        to_field_name="public_id",
        required=False,
        empty_label="Nobody in particular",
    )
    duty = forms.ChoiceField(
        label="For", required=False, choices=[("", "Reviewing, senior work and training"), *Duty.choices]
    )
    amount = forms.DecimalField(
        label="Amount",
        help_text="For an hour, or for each upheld concern.",
        min_value=0,
        max_digits=10,
        decimal_places=2,
    )
    currency = forms.CharField(help_text="Three letters, such as USD.")
    starts_on = forms.DateField(
        label="From",
        help_text="Days before today keep any rate that they already had.",
        widget=DayInput,
        initial=timezone.localdate,
    )


class DisputeForm(forms.Form):
    day = forms.DateField(label="Which day?", widget=DayInput, initial=timezone.localdate)
    duty = forms.ChoiceField(label="Which work?", choices=[(duty.value, duty.label) for duty in USUAL_DUTIES])
    minutes = forms.IntegerField(
        label="How many minutes are missing?",
        help_text="If too many were counted, put a minus sign first.",
        min_value=-MINUTES_IN_A_DAY,
        max_value=MINUTES_IN_A_DAY,
    )
    text = TextField(
        label="What happened?",
        help_text="An admin reads this, so leave out what the tasks were about.",
        max_length=5000,
        required=False,
    )


class AnswerForm(forms.Form):
    minutes = forms.IntegerField(
        label="Minutes to add",
        help_text="0 changes nothing. An adjustment goes on today's statement, at the disputed day's rate.",
        min_value=-MINUTES_IN_A_DAY,
        max_value=MINUTES_IN_A_DAY,
    )
    answer = TextField(label="Your answer", max_length=5000, required=False)


def month_of(day: date) -> tuple[date, date]:
    first = day.replace(day=1)
    return first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
