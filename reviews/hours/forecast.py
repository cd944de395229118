"""What an audit would cost, and when it would end. The ranges are planning margins, not confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from statistics import fmean, stdev
from typing import Generic, TypeVar

from django.db.models import Count, Min, Q, Sum
from django.utils import timezone

from accounts.models import User
from accounts.trail.reads import not_shown
from reviews.access import active_auditor_grants, working_grants
from reviews.canaries.access import ready_canaries
from reviews.hours.length import words_to_read
from reviews.hours.rates import choose_rate
from reviews.methods.calibration import canary_rate
from reviews.methods.consensus import EXPECTED_REVIEWS
from reviews.models import Assignment, Case, Mode
from reviews.models.hours import Duty, Rate, Stint
from rollouts.models import Rollout
from rollouts.viewer.passages import Section
from scopes.models import SENIOR_ROLES, Environment

# Assumed until a pace has been measured.
WORDS_A_MINUTE = 150
SECONDS_TO_JUDGE = 60
HOURS_A_WEEK = 10
# The share of cases that reached the senior in simulation, with 2%, 10% and 40% of them violating.
TO_SENIOR = (0.14, 0.21, 0.46)
TRANSCRIPTS_READ = 12
FEWEST_TIMED, MOST_TIMED = 5, 200
NARROWEST_MARGIN = 1.25
FEWEST_DAYS, RECENT = 3, timedelta(days=14)
# Past this no date is given.
LONGEST_DAYS = 3650

T = TypeVar("T")


@dataclass(frozen=True)
class Range(Generic[T]):
    low: T
    likely: T
    high: T


@dataclass(frozen=True)
class Pace:
    seconds: float  # For one review.
    margin: float  # The range runs from `seconds` over this to `seconds` times this.
    words: int
    timed: int = 0  # The reviews that it was measured on.
    simulated: bool = False


@dataclass(frozen=True)
class Forecast:
    pace: Pace
    seconds: Range[float]
    cost: dict[str, Range[Decimal]]  # By currency. Empty: unknown.
    finish: Range[date] | None
    people: int
    without_rate: int
    has_senior: bool
    canaries: int
    waiting: int  # Reviews that other audits still need from the same people.
    hours_a_week: float
    hours_measured: bool


def forecast(*, researcher: User, environment: Environment, rollout_ids: Sequence[int], mode: int) -> Forecast:
    """`rollout_ids` are those of the sample that are not settled yet: one at least."""
    own = mode == Mode.OWN
    pace = _pace(environment, rollout_ids)
    auditors, seniors = ([researcher], []) if own else _team(environment)
    reviews = len(rollout_ids) * (EXPECTED_REVIEWS if mode == Mode.PANEL else 1)
    canaries = 0 if own else _canaries(environment, auditors, reviews)
    paces = (pace.seconds / pace.margin, pace.seconds, pace.seconds * pace.margin)
    reviewing = [(reviews + canaries) * seconds for seconds in paces]
    deciding = [0 if own else len(rollout_ids) * share * each for share, each in zip(TO_SENIOR, paces, strict=True)]

    prices = _prices(
        [(auditors, Duty.RESEARCHER if own else Duty.AUDITOR, reviewing), (seniors, Duty.SENIOR, deciding)]
    )
    without_rate = sum(rate is None for rate, _ in prices)

    waiting = 0 if own else _waiting(environment, rollout_ids)
    measured = None if own else _hours_a_week(auditors)
    weekly = measured or HOURS_A_WEEK * len(auditors)
    to_do = [review + decide + waiting * each for review, decide, each in zip(reviewing, deciding, paces, strict=True)]
    return Forecast(
        pace=pace,
        seconds=Range(*(review + decide for review, decide in zip(reviewing, deciding, strict=True))),
        cost=_cost(prices) if auditors and not without_rate else {},
        finish=_finish(to_do, weekly) if auditors else None,
        people=len(auditors),
        without_rate=without_rate,
        has_senior=bool(seniors),
        canaries=canaries,
        waiting=waiting,
        hours_a_week=weekly,
        hours_measured=measured is not None,
    )


def _by_length(words: float) -> float:
    return SECONDS_TO_JUDGE + 60 * words / WORDS_A_MINUTE


def _pace(environment: Environment, rollout_ids: Sequence[int]) -> Pace:
    """Measured time is scaled by length, since this run's transcripts may be longer than the last one's."""
    spread = sorted(rollout_ids)[:: math.ceil(len(rollout_ids) / TRANSCRIPTS_READ)]
    with not_shown():
        words = round(fmean(words_to_read(Section(Rollout(pk=pk).transcript().messages)) for pk in spread))
    done = Assignment.objects.filter(
        case__environment=environment, state=Assignment.State.DONE, voided_by=None, words__isnull=False
    )
    recent = done.filter(active_seconds__gt=0).order_by("-pk")[:MOST_TIMED]
    timed = list(
        Stint.objects.filter(assignment__in=recent, seconds__gt=0)
        .values("assignment")
        .annotate(time=Sum("seconds"))
        .values_list("time", "assignment__words", "user__is_simulated", "assignment")
    )
    if len(timed) < FEWEST_TIMED:
        return Pace(_by_length(words), 2, words)
    times = [row[0] for row in timed]
    seconds = fmean(times) * _by_length(words) / _by_length(fmean(row[1] or 0 for row in timed))
    margin = max(NARROWEST_MARGIN, 1 + 2 * stdev(times) / math.sqrt(len(times)) / fmean(times))
    return Pace(seconds, margin, words, len(timed), any(row[2] for row in timed))


def _team(environment: Environment) -> tuple[list[User], list[User]]:
    """Those who would review, and those who would decide."""
    auditors = active_auditor_grants().filter(environment=environment)
    seniors = working_grants().filter(environment=environment, role__in=SENIOR_ROLES)
    return (
        list(User.objects.filter(pk__in=auditors.values("user"))),
        list(User.objects.filter(pk__in=seniors.values("user"))),
    )


def _canaries(environment: Environment, auditors: list[User], reviews: float) -> int:
    """Each auditor goes on down the schedule from where they are, and meets no canary twice."""
    pool = list(ready_canaries().filter(case__environment=environment).values_list("pk", flat=True))
    met = Assignment.objects.filter(
        auditor__in=auditors, domain=environment.domain_id, state=Assignment.State.DONE, canary__isnull=False
    )
    counts = met.values("auditor").annotate(seen=Count("pk"), here=Count("pk", filter=Q(canary__in=pool)))
    history = {row["auditor"]: (row["seen"], row["here"]) for row in counts}
    expected = 0.0
    for auditor in auditors:
        (seen, here), left = history.get(auditor.pk, (0, 0)), reviews / len(auditors)
        for number in range(seen, seen + len(pool) - here):
            real_per_canary = 1 / canary_rate(number, {}) - 1
            expected += min(1, left / real_per_canary)
            if (left := left - real_per_canary) <= 0:
                break
    return round(expected)


def _prices(teams: list[tuple[list[User], Duty, list[float]]]) -> list[tuple[Rate | None, list[float]]]:
    """Each person's rate today, with an equal share of their team's low, likely and high seconds."""
    rates, today = list(Rate.objects.all()), timezone.localdate()
    return [
        (
            choose_rate(rates, person=person.pk, organisation=person.organisation_id, duty=duty, day=today),
            [each / len(people) for each in seconds],
        )
        for people, duty, seconds in teams
        for person in people
    ]


def _cost(prices: list[tuple[Rate | None, list[float]]]) -> dict[str, Range[Decimal]]:
    sums: dict[str, list[Decimal]] = {}
    for rate, seconds in prices:
        if rate:
            amounts = sums.setdefault(rate.currency, [Decimal(0)] * 3)
            for index, each in enumerate(seconds):
                amounts[index] += rate.amount * round(each) / 3600
    return {currency: Range(*amounts) for currency, amounts in sorted(sums.items())}


def _waiting(environment: Environment, rollout_ids: Sequence[int]) -> int:
    others = Case.objects.filter(environment=environment, state=Case.State.OPEN, turn__isnull=False)
    return others.exclude(rollout__in=rollout_ids).aggregate(reviews=Sum("wanted", default=0))["reviews"]


def _hours_a_week(auditors: list[User]) -> float | None:
    """From the first day on which any of them reviewed in the last two weeks. Today is not over, so is left out."""
    today = timezone.localdate()
    recent = Stint.objects.filter(user__in=auditors, duty=Duty.AUDITOR, dispute=None, day__gte=today - RECENT)
    worked = recent.filter(day__lt=today, seconds__gt=0).aggregate(
        time=Sum("seconds"), days=Count("day", distinct=True), first=Min("day")
    )
    return None if worked["days"] < FEWEST_DAYS else 7 * worked["time"] / 3600 / (today - worked["first"]).days


def _finish(seconds: list[float], hours_a_week: float) -> Range[date] | None:
    """The late date also allows for the team giving half its hours."""
    low, likely, high = (7 * each / 3600 / hours_a_week for each in seconds)
    if 2 * high > LONGEST_DAYS:
        return None
    return Range(*(timezone.localdate() + timedelta(days=math.ceil(days)) for days in (low, likely, 2 * high)))
