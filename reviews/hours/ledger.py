"""Adding the ledger up. Currencies are never added together, and time with no rate is never priced at 0."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Sum

from reviews.models.hours import Duty, Stint

CENT = Decimal("0.01")


@dataclass(frozen=True)
class Line:
    """Stints of one duty at one rate, which also share whatever is in `about`."""

    about: dict[str, Any]
    duty: Duty
    rate: Decimal | None
    currency: str | None
    seconds: int
    estimated_seconds: int
    concerns: int

    @property
    def amount(self) -> Decimal | None:
        if self.rate is None:
            return None
        owed = self.rate * self.concerns if self.duty == Duty.CONCERN else self.rate * self.seconds / 3600
        return owed.quantize(CENT, ROUND_HALF_UP)


@dataclass
class Total:
    seconds: int = 0
    unpriced_seconds: int = 0
    concerns: int = 0
    money: dict[str, Decimal] = field(default_factory=dict)  # By currency.


def lines_of(stints: QuerySet[Stint], *about: str) -> list[Line]:
    rows = (
        stints.values(*about, "duty", price=F("rate__amount"), currency=F("rate__currency"))
        .annotate(
            time=Sum("seconds"), guessed=Sum("seconds", filter=Q(estimated=True), default=0), upheld=Count("concern")
        )
        .order_by(*about, "duty", "price")
    )
    return [
        Line(
            {name: row[name] for name in about},
            Duty(row["duty"]),
            *(row[name] for name in ("price", "currency", "time", "guessed", "upheld")),
        )
        for row in rows
        if row["time"] or row["upheld"]
    ]


def total_of(lines: Iterable[Line]) -> Total:
    total = Total()
    for line in lines:
        total.seconds += line.seconds
        total.concerns += line.concerns
        if line.amount is None or line.currency is None:
            total.unpriced_seconds += abs(line.seconds)
        else:
            total.money[line.currency] = total.money.get(line.currency, Decimal(0)) + line.amount
    return total


def statement_lines(stints: QuerySet[Stint], first: date, last: date) -> list[Line]:
    """In the order of names, never of output. Nothing here names an environment or sets canaries apart."""
    return lines_of(
        stints.filter(day__range=(first, last)), "user__name", "user__email", "dispute__day", "organisation"
    )


def statement_rows(vendor: str, first: date, last: date, lines: list[Line]) -> Iterator[list[object]]:
    yield [
        *("vendor", "from", "to", "person", "email", "work", "adjustment for", "hours", "seconds"),
        *("of which estimated", "upheld concerns", "rate", "currency", "amount", "note"),
    ]
    for line in lines:
        yield [
            *(vendor, first, last, line.about["user__name"], line.about["user__email"], line.duty.label),
            *(line.about["dispute__day"], round(Decimal(line.seconds) / 3600, 4), line.seconds),
            *(line.estimated_seconds, line.concerns, line.rate, line.currency, line.amount),
            "No rate is set" if line.rate is None and line.seconds else "",
        ]
