"""The rows of the board, in the order of their names: the figures are too coarse to rank people by."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from accounts.access import current_vettings
from accounts.models import Domain, Organisation, User
from reviews.calibration.access import measured_people
from reviews.calibration.evidence import Review, first_pairs, reviews_seen_by
from reviews.calibration.scores import Scores, scores_of
from reviews.methods.calibration import WATCH_AT
from reviews.models import Calibration, Pause
from scopes.models import Role


@dataclass(frozen=True)
class Seat:
    """One auditor in one domain."""

    auditor: User
    domain: Domain
    reviews: list[Review]
    watched: bool
    pause: Pause | None


@dataclass(frozen=True)
class Row:
    scores: Scores
    seat: Seat | None = None
    group: Organisation | Domain | None = None
    people: int = 1


@dataclass
class Board:
    """All that one admin or manager may see."""

    viewer: User

    @cached_property
    def reviews(self) -> list[Review]:
        return reviews_seen_by(self.viewer)

    @cached_property
    def pairs(self) -> dict[int, tuple[Review, Review]]:
        return first_pairs(self.reviews)

    @cached_property
    def seats(self) -> list[Seat]:
        """Everyone who has reviewed as an auditor, or is vetted to."""
        people = measured_people(self.viewer)
        reviews = defaultdict(list)
        for review in self.reviews:
            reviews[review.auditor_id, review.domain_id].append(review)
        pauses = {
            (one.auditor_id, one.domain_id): one for one in Pause.objects.filter(auditor__in=people, lifted_at=None)
        }
        # The charts move with each canary, so they are kept from managers.
        charts = Calibration.objects.filter(auditor__in=people if self.viewer.is_admin else [])
        watched = {(one.auditor_id, one.domain_id) for one in charts if max(one.charts.values(), default=0) >= WATCH_AT}
        vetted = current_vettings().filter(user__in=people, user__is_active=True, user__grants__role=Role.AUDITOR)
        auditors, domains = people.select_related("organisation").in_bulk(), Domain.objects.in_bulk()
        seats = [
            Seat(auditors[key[0]], domains[key[1]], reviews[key], key in watched, pauses.get(key))
            for key in {*reviews, *pauses, *vetted.values_list("user", "domain")}
        ]
        return sorted(seats, key=lambda seat: (seat.auditor.name.casefold(), seat.auditor.pk, seat.domain.name))

    def rows(self, seats: list[Seat]) -> list[Row]:
        return [Row(scores_of(seat.reviews, self.pairs), seat) for seat in seats]

    def total(self, seats: list[Seat], group: Organisation | Domain | None = None) -> Row:
        people = len({seat.auditor.pk for seat in seats})
        return Row(scores_of(reviews_in(seats), self.pairs), group=group, people=people)

    def grouped(self, group_of: Callable[[Seat], Organisation | Domain | None]) -> list[Row]:
        groups = defaultdict(list)
        for seat in self.seats:
            groups[group_of(seat)].append(seat)
        order = sorted(groups, key=lambda group: (group is None, str(group).casefold()))
        return [self.total(groups[group], group) for group in order]


def reviews_in(seats: list[Seat]) -> list[Review]:
    return [review for seat in seats for review in seat.reviews]
