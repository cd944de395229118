"""The finished reviews that the figures rest on, as plain rows with no environment and no text in them."""

from collections import defaultdict
from datetime import UTC, date, datetime
from typing import NamedTuple

from django.db.models.functions import TruncDate

from accounts.models import User
from reviews.actions.calibration import answer_of, with_first_verdict
from reviews.calibration.access import measured_people
from reviews.methods.calibration import Answer
from reviews.methods.consensus import UNCHECKED, UNSURE
from reviews.models import Assignment

BLOCK = 20


class Review(NamedTuple):
    """A tuple, since the board makes one for every verdict ever given."""

    auditor_id: int
    domain_id: int
    day: date
    active_seconds: int | None  # Null for a skip too.
    words: int | None
    answer: Answer | None = None  # On a canary that counts.
    kind: str = ""
    label: str = ""  # On real work, unless they could not tell.
    case_id: int | None = None  # With `label`.
    overturned: bool | None = None  # None unless a senior or researcher decided its case.


def reviews_seen_by(viewer: User) -> list[Review]:
    """Oldest first."""
    finished = Assignment.objects.filter(
        auditor__in=measured_people(viewer), decisive=False, domain__isnull=False, finished_at__isnull=False
    )
    rows = with_first_verdict(finished).order_by("finished_at", "pk")
    day = TruncDate("finished_at", tzinfo=UTC)  # Reading whole timestamps would take half of the board's time.
    fields = ("auditor", "domain", day, "active_seconds", "words", "label", "case")
    of_canary = ("canary__flawed", "canary__kind", "canary__retired_at")
    of_decision = ("case__decision__decided_by", "case__decision__outcome")
    reviews = [_review(*row) for row in rows.values_list(*fields, *of_canary, *of_decision)]
    return reviews if viewer.is_admin else _in_whole_blocks(reviews)


def _review(
    auditor: int,
    domain: int,
    day: date,
    seconds: int | None,
    words: int | None,
    label: str | None,
    case: int,
    flawed: bool | None,
    kind: str,
    retired_at: datetime | None,
    decided_by: int | None,
    outcome: str | None,
) -> Review:
    seconds = seconds if label else None
    if flawed is not None and not retired_at:
        return Review(auditor, domain, day, seconds, words, answer_of(label, flawed=flawed), kind)
    if flawed is None and label and label != UNSURE:
        overturned = label != outcome if decided_by not in (None, auditor) and outcome != UNCHECKED else None
        return Review(auditor, domain, day, seconds, words, label=label, case_id=case, overturned=overturned)
    return Review(auditor, domain, day, seconds, words)


def _in_whole_blocks(reviews: list[Review]) -> list[Review]:
    """A manager sits near their auditors, and a count that moved after each review would point at the canaries.

    So reviews appear a block at a time, whatever is in it, and all bear the date of the block's last.
    """
    filling: dict[tuple[int, int], list[Review]] = defaultdict(list)
    released = []
    for review in reviews:
        block = filling[review.auditor_id, review.domain_id]
        block.append(review)
        if len(block) == BLOCK:
            released += [one._replace(day=review.day) for one in block]
            block.clear()
    return released


def first_pairs(reviews: list[Review]) -> dict[int, tuple[Review, Review]]:
    """The first two labels on each case. Further ones are sought after a disagreement, so they would bias agreement."""
    by_case: dict[int, list[Review]] = defaultdict(list)
    for review in reviews:
        if review.case_id:
            by_case[review.case_id].append(review)
    return {case_id: (given[0], given[1]) for case_id, given in by_case.items() if len(given) > 1}
