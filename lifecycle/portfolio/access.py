"""The portfolio is for researchers, each within their clearance."""

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from accounts.models import User
from lifecycle.portfolio.models import Concern, ConcernEntry, Tag, Tagging
from scopes.access import environments_for
from scopes.models import Clause, Environment, ScopeVersion


def current_scopes(environments: QuerySet[Environment]) -> QuerySet[ScopeVersion]:
    newer = ScopeVersion.objects.filter(environment=OuterRef("environment"), number__gt=OuterRef("number"))
    return ScopeVersion.objects.filter(~Exists(newer), environment__in=environments)


def taggings_in(environments: QuerySet[Environment]) -> QuerySet[Tagging]:
    """Those on clauses in force. One on a removed clause is kept, in case the clause comes back."""
    newest = ScopeVersion.objects.filter(environment=OuterRef(OuterRef("environment"))).order_by("-number")
    in_force = Clause.objects.filter(scope=Subquery(newest.values("pk")[:1]), key=OuterRef("key"))
    return Tagging.objects.filter(Exists(in_force), environment__in=environments)


def tags_for(user: User) -> QuerySet[Tag]:
    used = taggings_in(environments_for(user)).values("tag")
    return Tag.objects.filter(Q(pk__in=used) | Q(pk__in=concerns_for(user).values("tag")))


def concerns_for(user: User) -> QuerySet[Concern]:
    """Its words may tell of any of its environments, so a reader must be cleared for them all."""
    if not (user.is_researcher and user.is_active):
        return Concern.objects.none()
    return Concern.objects.exclude(environments__tier__rank__gt=user.tier.rank)


def entries_for(user: User) -> QuerySet[ConcernEntry]:
    cleared = Q(environment=None) | Q(environment__in=environments_for(user))
    return ConcernEntry.objects.filter(cleared, concern__in=concerns_for(user))


def tags_of(reader: User, environment: Environment) -> dict[str, list[str]]:
    """By clause key. Empty for anyone but a cleared researcher."""
    tags: dict[str, list[str]] = {}
    taggings = taggings_in(environments_for(reader).filter(pk=environment.pk))
    for key, name in taggings.order_by("tag__name").values_list("key", "tag__name"):
        tags.setdefault(key, []).append(name)
    return tags
