from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from accounts.trail.reads import not_shown
from auditplatform.steps.step import Step, count
from lifecycle.portfolio.access import concerns_for
from lifecycle.portfolio.comparisons import conflicts, in_use, uses_by_tag
from lifecycle.portfolio.models import Concern
from lifecycle.portfolio.scopes import read_scopes
from scopes.access import environments_for


def steps(user: User) -> Iterator[Step]:
    if not user.is_researcher:
        return
    concerns = list(concerns_for(user).prefetch_related("environments"))
    tagged = in_use(environments_for(user)).exclude(taggings=None)
    with not_shown():
        uses = uses_by_tag(read_scopes(tagged))
    if number := sum(bool(one.unrecorded) for one in conflicts(uses, concerns)):
        detail = "One environment rewards what another forbids, and nobody has recorded it."
        yield Step(f"{count(number, 'conflict')} between scopes", detail, "Compare", reverse("portfolio"))
    if number := sum(one.state == Concern.State.OPEN for one in concerns):
        detail = "Environments in an open concern cannot pass portfolio review."
        yield Step(f"{count(number, 'portfolio concern')} to settle", detail, "Settle", reverse("portfolio-concerns"))
