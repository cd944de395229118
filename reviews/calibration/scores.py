"""What a set of reviews adds up to: in all, over time and by kind of flaw."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median

from reviews.calibration.evidence import Review
from reviews.methods.agreement import Agreement, agreement
from reviews.methods.calibration import Answer, Rate, rate
from reviews.methods.pace import is_rushed
from reviews.models import Canary

Pairs = Mapping[int, tuple[Review, Review]]


@dataclass(frozen=True)
class Scores:
    reviews: int
    canaries: int
    unsure: Rate | None
    catch: Rate | None
    false_alarm: Rate | None
    agreement: Agreement | None
    overturned: Rate | None
    rushed: Rate | None
    untimed: int
    median_seconds: int | None
    median_words: int | None


def scores_of(reviews: Sequence[Review], pairs: Pairs) -> Scores:
    answers = Counter(review.answer for review in reviews if review.answer)
    theirs = {one.case_id: pair for one in reviews if (pair := pairs.get(one.case_id or 0)) and one in pair}
    timed = [(one.active_seconds, one.words) for one in reviews if one.active_seconds is not None and one.words]
    return Scores(
        reviews=len(reviews),
        canaries=answers.total(),
        unsure=rate(answers[Answer.UNSURE], answers.total() - answers[Answer.UNSURE]),
        catch=rate(answers[Answer.CAUGHT], answers[Answer.MISSED]),
        false_alarm=rate(answers[Answer.FALSE_ALARM], answers[Answer.PASSED]),
        agreement=agreement((first.label, second.label) for first, second in theirs.values()),
        overturned=_share(review.overturned for review in reviews),
        rushed=_share(is_rushed(seconds, words) for seconds, words in timed),
        untimed=len(reviews) - len(timed),
        median_seconds=round(median(seconds for seconds, _ in timed)) if timed else None,
        median_words=round(median(words for _, words in timed)) if timed else None,
    )


def _share(outcomes: Iterable[bool | None]) -> Rate | None:
    counts = Counter(outcomes)
    return rate(counts[True], counts[False])


def by_kind(reviews: Sequence[Review]) -> list[tuple[str, Rate]]:
    counts = Counter((review.kind or Canary.Kind.OTHER, review.answer) for review in reviews)
    rates = [
        (name, rate(counts[kind, Answer.CAUGHT], counts[kind, Answer.MISSED])) for kind, name in Canary.Kind.choices
    ]
    return [(str(name), caught) for name, caught in rates if caught]


@dataclass(frozen=True)
class Timeline:
    unit: str
    periods: list[tuple[date, Scores]]  # Each by its first day.


# The longest span, in days, that each unit is used for.
UNITS: list[tuple[float, str, Callable[[date], date]]] = [
    (10, "Day", lambda day: day),
    (120, "Week", lambda day: day - timedelta(days=day.weekday())),
    (float("inf"), "Month", lambda day: day.replace(day=1)),
]


def over_time(reviews: Sequence[Review]) -> Timeline:
    days = [review.day for review in reviews]
    span = (max(days) - min(days)).days if days else 0
    unit, start_of = next((unit, start_of) for longest, unit, start_of in UNITS if span <= longest)
    periods = defaultdict(list)
    for review in reviews:
        periods[start_of(review.day)].append(review)
    return Timeline(unit, [(start, scores_of(periods[start], {})) for start in sorted(periods)])
