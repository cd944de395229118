from accounts.trail.reads import not_shown
from lifecycle.portfolio.comparisons import conflicts, in_use, uses_by_tag
from lifecycle.portfolio.models import Concern
from lifecycle.portfolio.scopes import read_scopes
from scopes.models import Environment


@not_shown()
def is_in_the_clear(environment: Environment) -> bool:
    """At every tier, whoever asks. So it is one bare answer, which tells neither what stands in the way nor where."""
    if environment.portfolio_concerns.filter(closed_at=None).exists():
        return False
    tags = environment.taggings.values("tag")
    related = in_use(Environment.objects.filter(taggings__tag__in=tags).distinct())
    concerns = list(Concern.objects.filter(tag__in=tags).prefetch_related("environments"))
    return not any(environment in one.unrecorded for one in conflicts(uses_by_tag(read_scopes(related)), concerns))
