"""Which rate applies."""

from collections.abc import Iterable
from datetime import date

from django.db.models import Q, QuerySet

from accounts.models import User
from accounts.prepared import prepared
from reviews.models.hours import Duty, Rate

# What a rate that names no duty pays for.
USUAL_DUTIES = (Duty.AUDITOR, Duty.SENIOR, Duty.TRAINING)


def choose_rate(rates: Iterable[Rate], *, person: int, organisation: int | None, duty: str, day: date) -> Rate | None:
    """The person's before their vendor's before everyone's; then one that names the duty; then the latest."""
    fitting = [
        rate
        for rate in rates
        if rate.starts_on <= day
        and rate.person_id in (None, person)
        and rate.organisation_id in (None, organisation)
        and (rate.duty == duty or (not rate.duty and duty in USUAL_DUTIES))
    ]
    return max(fitting, key=_precedence, default=None)


def rate_of(user: User, duty: str, day: date) -> Rate | None:
    return choose_rate(_rates_for(user), person=user.pk, organisation=user.organisation_id, duty=duty, day=day)


@prepared
def _rates_for(user: User) -> QuerySet[Rate]:
    return Rate.objects.filter(Q(person=None) | Q(person=user))


def _precedence(rate: Rate) -> tuple[bool, bool, bool, date, int]:
    return bool(rate.person_id), bool(rate.organisation_id), bool(rate.duty), rate.starts_on, rate.pk
