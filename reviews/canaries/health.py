"""How well a pool is stocked, and how long it lasts for those who work in it now."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import User
from reviews.access import active_auditor_grants
from reviews.canaries.access import MOST_EXPOSURES, ready_canaries
from reviews.methods.calibration import canary_rate
from reviews.models import Assignment, Calibration, Canary, Showing
from scopes.access import DESIGN_READERS
from scopes.models import SENIOR_ROLES, Environment, Grant

# Nobody meets a canary twice, and a newcomer is served about this many of each sort in their first 150 items.
HEALTHY_PER_SORT = 20
LOW_REVIEWS = 50
DRY_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Supply:
    """What is left for one auditor."""

    name: str
    flawed: int
    clean: int
    reviews: int  # About how many more they can give before one sort runs out.
    exempt: bool = False  # They know the pool, so no canary is served to them.

    @property
    def has_run_out(self) -> bool:
        return not (self.flawed and self.clean)

    @property
    def is_low(self) -> bool:
        return self.reviews < LOW_REVIEWS


@dataclass(frozen=True)
class Health:
    flawed: int
    clean: int
    kinds: list[tuple[str, int]]
    supplies: list[Supply]
    newcomer_reviews: int

    @property
    def run_out(self) -> int:
        return sum(supply.has_run_out and not supply.exempt for supply in self.supplies)

    @property
    def lasts(self) -> int:
        """Reviews, for whoever runs out first."""
        return min((supply.reviews for supply in self.supplies if not supply.exempt), default=self.newcomer_reviews)

    @property
    def wants_flawed(self) -> bool:
        """Which sort is scarcer for whoever has least."""
        left = [(one.flawed, one.clean) for one in self.supplies if not one.exempt] or [(self.flawed, self.clean)]
        return min(flawed for flawed, _ in left) <= min(clean for _, clean in left)

    @property
    def is_stocked(self) -> bool:
        return min(self.flawed, self.clean) >= HEALTHY_PER_SORT and self.lasts >= LOW_REVIEWS


def lately_unchecked() -> QuerySet[Assignment]:
    """Work opened by someone who had run out, in a pool that has gained nothing since."""
    recent = Assignment.objects.filter(unchecked=True, opened_at__gt=timezone.now() - DRY_WITHIN)
    added = Canary.objects.filter(case__environment=OuterRef("case__environment"), created_at__gt=OuterRef("opened_at"))
    was_senior = Grant.objects.filter(
        user=OuterRef("auditor"), environment=OuterRef("case__environment"), role__in=SENIOR_ROLES
    )
    return recent.filter(~Exists(added), ~Exists(was_senior), auditor__is_admin=False)


def health_of(environment: Environment) -> Health:
    pool = ready_canaries().filter(case__environment=environment)
    ready = list(pool.values_list(F("original"), "flawed", "kind", F("exposures")))
    flawed = {original for original, is_flawed, *_ in ready if is_flawed}
    clean = {original for original, is_flawed, *_ in ready if not is_flawed}
    grants = active_auditor_grants().filter(environment=environment)
    auditors = list(User.objects.filter(pk__in=grants.values("user")).order_by("name"))
    once_senior = set(environment.grants.filter(role__in=SENIOR_ROLES).values_list("user", flat=True))
    standings = Calibration.objects.filter(auditor__in=auditors, domain=environment.domain_id or 0)
    seen = {auditor: sum(counts.values()) for auditor, counts in standings.values_list("auditor", "counts")}
    met = _met(auditors, flawed | clean)
    # In a large team the cap on exposure bites before anyone has met every canary.
    room = [sum(MOST_EXPOSURES - used for _, one, _, used in ready if one == sort) for sort in (True, False)]
    share = min(room) // max(1, len(auditors))

    supplies = []
    for user in auditors:
        if user.is_admin or user.pk in once_senior:
            supplies.append(Supply(user.name, 0, 0, 0, exempt=True))
            continue
        own_flawed, own_clean = flawed - met[user.pk], clean - met[user.pk]
        reviews = _reviews_until_dry(own_flawed, own_clean, share, seen.get(user.pk, 0))
        supplies.append(Supply(user.name, len(own_flawed), len(own_clean), reviews))
    kinds = Counter(kind or Canary.Kind.OTHER for _, is_flawed, kind, _ in ready if is_flawed)
    return Health(
        flawed=kinds.total(),
        clean=len(ready) - kinds.total(),
        kinds=[(kind.label, kinds[kind]) for kind in Canary.Kind],
        supplies=sorted(supplies, key=lambda supply: (supply.exempt, supply.reviews)),
        newcomer_reviews=_reviews_until_dry(flawed, clean, share, 0),
    )


def _met(auditors: list[User], originals: set[int]) -> dict[int, set[int]]:
    served = (
        Assignment.objects.exclude(state=Assignment.State.QUEUED)
        .annotate(original=Coalesce("canary__source", "case__rollout"))
        .filter(auditor__in=auditors, original__in=originals)
    )
    shown = Showing.objects.filter(viewer__in=auditors, rollout__in=originals)
    read = Canary.objects.filter(
        ~Q(probe=None),
        source__in=originals,
        case__environment__grants__user__in=auditors,
        case__environment__grants__role__in=DESIGN_READERS,
    )
    met = defaultdict(set)
    for user, original in read.values_list("case__environment__grants__user", "source"):
        met[user].add(original)
    for user, original in [*served.values_list("auditor", "original"), *shown.values_list("viewer", "rollout")]:
        met[user].add(original)
    return met


def _reviews_until_dry(flawed: set[int], clean: set[int], share: int, seen: int) -> int:
    """The two sorts are served equally often, and twins give one person only one canary between them."""
    canaries = min(2 * len(flawed), 2 * len(clean), len(flawed | clean), 2 * share)
    return round(sum(1 / canary_rate(seen + served, {}) for served in range(canaries)))
