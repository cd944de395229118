"""One way to write time and money."""

from decimal import Decimal

from django import template

from accounts.models import User
from reviews.hours.audit_cost import AuditCost, cost_of
from reviews.hours.ledger import Total
from reviews.models import Audit

register = template.Library()


@register.filter
def duration(seconds: float) -> str:
    sign, seconds = "\N{MINUS SIGN}" * (seconds < 0), abs(round(seconds))
    if 0 < seconds < 60:
        return f"{sign}{seconds} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{sign}{hours:,} h {minutes:02} min" if hours else f"{sign}{minutes} min"


@register.filter
def rough_duration(seconds: float) -> str:
    """For a forecast, whose minutes mean nothing once it runs to hours."""
    if seconds < 3570:
        return duration(seconds)
    return f"{seconds / 3600:,.{1 if seconds < 36_000 else 0}f} h".replace(".0 ", " ")


@register.filter
def money(amount: Decimal, currency: str) -> str:
    return f"{amount:,.2f} {currency}"


@register.filter
def rough_money(amount: Decimal) -> str:
    return f"{amount:,.0f}" if amount >= 10 else f"{amount:.2f}"


@register.filter
def owed(total: Total) -> str:
    amounts = " + ".join(money(amount, currency) for currency, amount in sorted(total.money.items()))
    if total.unpriced_seconds:
        return f"At least {amounts}" if amounts else "Not known"
    return amounts or "–"


@register.simple_tag
def audit_cost(user: User, audit: Audit) -> AuditCost | None:
    """A lead auditor reads the audit too, but not what the lab pays other firms."""
    return cost_of(audit) if user.is_researcher else None
