"""Setting rates, disputing hours, and crediting an upheld concern."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from functools import cache, partial

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, Sum
from django.db.models.functions import Coalesce
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.access import admins
from accounts.actions.rules import check_admin, check_second_person, lock_site
from accounts.models import Organisation, User
from accounts.notifications.actions import notify
from accounts.trail import record
from reviews.hours.access import disputes_to_answer
from reviews.hours.rates import choose_rate, rate_of
from reviews.models import Concern
from reviews.models.hours import Duty, HoursDispute, Rate, Stint

MINUTES_IN_A_DAY = 24 * 60


@transaction.atomic
def set_rate(
    *,
    actor: User,
    amount: Decimal,
    currency: str,
    starts_on: date,
    duty: str = "",
    organisation: Organisation | None = None,
    person: User | None = None,
) -> Rate:
    """Earlier days keep the rate that they had, unless that was set today: a slip can be put right at once."""
    check_admin(actor)
    lock_site()
    currency = currency.strip().upper()
    if not re.fullmatch("[A-Z]{3}", currency):
        raise ValidationError({"currency": "Enter the currency's three letters, such as USD, EUR or KES."})
    if amount < 0:
        raise ValidationError({"amount": "A rate cannot be below 0."})
    if person and organisation:
        raise ValidationError("Choose a vendor or a person, not both.")
    terms = {"person": person, "organisation": organisation, "duty": duty, "starts_on": starts_on}
    latest = Rate.objects.filter(**terms).order_by("pk").last()
    if latest and (latest.amount, latest.currency) == (amount, currency):
        return latest
    rate = Rate.objects.create(**terms, amount=amount, currency=currency, set_by=actor)
    _price_open_lines(since=starts_on)
    record(actor, "rate.set", rate, amount=amount, currency=currency, starts_on=starts_on, duty=duty)
    return rate


@transaction.atomic
def dispute_hours(*, actor: User, day: date, duty: str, minutes: int, text: str) -> HoursDispute:
    if day > timezone.localdate():
        raise ValidationError({"day": "Choose today or an earlier day."})
    if not minutes:
        raise ValidationError({"minutes": "Enter how many minutes are missing."})
    if not text.strip():
        raise ValidationError({"text": "Say what you were doing, so that the admin can judge it."})
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)
    _check_fits_the_day(actor, day, duty, minutes)
    dispute, is_new = HoursDispute.objects.get_or_create(
        author=actor, day=day, duty=duty, minutes=minutes, text=text.strip(), answered_at=None
    )
    if is_new:
        record(actor, "hours.disputed", dispute, day=day, minutes=minutes)
        notify(
            admins().exclude(pk=actor.pk),
            key=f"hours-disputed:{dispute.pk}",
            headline="Someone disputes their hours.",
            path=reverse("hours-dispute", args=[dispute.public_id]),
        )
    return dispute


@transaction.atomic
def answer_dispute(*, actor: User, dispute: HoursDispute, minutes: int, answer: str) -> None:
    """The adjustment goes on today's statement, at the disputed day's rate."""
    dispute = get_object_or_404(disputes_to_answer(actor).select_for_update(no_key=True), pk=dispute.pk)
    author, answer = dispute.author, answer.strip()
    check_second_person(actor, author, "answer your own dispute")
    if not answer:
        raise ValidationError({"answer": "Write an answer for the person who raised it."})
    if dispute.answered_at:
        given = Stint.objects.filter(dispute=dispute).values_list("seconds", flat=True).first() or 0
        if (dispute.answer, given) == (answer, minutes * 60):
            return  # A double click.
        raise ValidationError("Someone has already answered this dispute.")
    if minutes:
        User.objects.select_for_update(no_key=True).get(pk=author.pk)
        _check_fits_the_day(author, dispute.day, dispute.duty, minutes)
        worked = Stint.objects.filter(user=author, day=dispute.day, duty=dispute.duty, dispute=None).last()
        Stint.objects.create(
            user=author,
            organisation_id=worked.organisation_id if worked else author.organisation_id,
            day=timezone.localdate(),
            duty=dispute.duty,
            seconds=minutes * 60,
            rate=worked.rate if worked else rate_of(author, dispute.duty, dispute.day),
            dispute=dispute,
        )
    dispute.answer, dispute.answered_by, dispute.answered_at = answer, actor, timezone.now()
    dispute.save(update_fields=["answer", "answered_by", "answered_at"])
    record(actor, "hours.dispute_answered", dispute, minutes=minutes)
    notify(
        [author],
        key=f"hours-answered:{dispute.pk}",
        headline="The dispute about your hours has an answer.",
        path=reverse("hours"),
    )


def credit_concern(concern: Concern) -> None:
    """In the transaction that answers it. An upheld one goes on its author's hours and their vendor's statement."""
    if concern.upheld:
        author, day = concern.author, timezone.localdate()
        line = {"user": author, "organisation_id": author.organisation_id, "day": day, "duty": Duty.CONCERN}
        Stint.objects.get_or_create(concern=concern, defaults=line | {"rate": rate_of(author, Duty.CONCERN, day)})


def seconds_on(user: User, day: date) -> dict[str, int]:
    """By duty, with the adjustments that were made for that day."""
    lines = Stint.objects.filter(Q(day=day, dispute=None) | Q(dispute__day=day), user=user)
    return dict(lines.values_list("duty").annotate(Sum("seconds")))


def _check_fits_the_day(user: User, day: date, duty: str, minutes: int) -> None:
    counted = seconds_on(user, day)
    if sum(counted.values()) + minutes * 60 > MINUTES_IN_A_DAY * 60:
        raise ValidationError({"minutes": "That would make the day longer than 24 hours."})
    if counted.get(duty, 0) + minutes * 60 < 0:
        counted_minutes = counted.get(duty, 0) // 60
        raise ValidationError({"minutes": f"Only {counted_minutes} minutes of that work were counted on that day."})


def _price_open_lines(since: date) -> None:
    today, rates = timezone.localdate(), list(Rate.objects.all())
    unpriced = Q(rate=None) & ~Q(duty=Duty.CONCERN)  # With no bonus at the time, a concern was only counted.
    lines = Stint.objects.filter(
        unpriced | Q(day=today, dispute=None) | Q(rate__created_at__date=today), day__gte=since
    )
    chosen = cache(partial(choose_rate, rates))
    lines_at = defaultdict(list)
    for pk, priced_at, person, organisation, duty, day in lines.values_list(
        "pk", "rate", "user", "organisation", "duty", Coalesce("dispute__day", "day")
    ):
        rate = chosen(person=person, organisation=organisation, duty=duty, day=day)
        if rate and rate.pk != priced_at:
            lines_at[rate].append(pk)
    for rate, pks in lines_at.items():
        Stint.objects.filter(pk__in=pks).update(rate=rate)
