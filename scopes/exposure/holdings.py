"""Who knows which environments, as far as one researcher may see. A fixed number of queries."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce, Least

from accounts.access import excused_from_paperwork
from accounts.models import Organisation, User
from accounts.models.vetting import Acceptance
from scopes.access import STANDING, environments_for, live_grants
from scopes.exposure.models import AcceptedExposure, ExposureLimits, PastPost
from scopes.models import Environment, Grant, Role

Holder = User | Organisation
RESEARCHER = "researcher"


class State(IntEnum):
    PAST = 1
    ON_HOLD = 2  # Granted, and shut for now: it can open with nobody granting anything.
    OPEN = 3


@dataclass(frozen=True)
class Sight:
    person: int
    role: str
    state: State


@dataclass
class Holding:
    holder: Holder
    threshold: int
    portfolio_size: int
    sights: dict[int, list[Sight]] = field(default_factory=dict)  # By environment.
    accepted_ids: set[int] = field(default_factory=set)
    acceptance: AcceptedExposure | None = None

    @property
    def is_person(self) -> bool:
        return isinstance(self.holder, User)

    @property
    def known(self) -> int:
        return len(self.sights)

    @property
    def open_now(self) -> int:
        return sum(any(sight.state == State.OPEN for sight in sights) for sights in self.sights.values())

    @property
    def is_too_wide(self) -> bool:
        return self.known >= self.threshold

    @property
    def needs_attention(self) -> bool:
        return self.is_too_wide and not self.sights.keys() <= self.accepted_ids

    def warning(self, with_one_more: bool = False) -> str:
        verb = "would know" if with_one_more else "knows"
        who = f"{self.holder}" if self.is_person else f"{self.holder}, through its people,"
        return (
            f"{who} {verb} {self.known + with_one_more} of the {self.portfolio_size} environments that you can see. "
            f"That may be enough to piece the training strategy together: the limit is {self.threshold}."
        )


class Exposure:
    """Researchers are left out: knowing the whole is their job."""

    def __init__(self, viewer: User) -> None:
        self._visible = environments_for(viewer)
        self.environments = list(self._visible.select_related("tier", "domain").order_by("domain__name", "name"))
        self.limits = ExposureLimits.load()
        self.holdings: dict[Holder, Holding] = {}
        self._read_sights()
        for accepted in AcceptedExposure.objects.select_related("user", "organisation", "accepted_by").order_by("pk"):
            holding = self.holdings.get(accepted.user or accepted.organisation)  # type: ignore[arg-type]
            if holding and holding.sights.keys() & set(accepted.environment_ids):
                holding.accepted_ids.update(accepted.environment_ids)
                holding.acceptance = accepted

    @cached_property
    def too_wide(self) -> list[Holding]:
        found = [holding for holding in self.holdings.values() if holding.is_too_wide]
        return sorted(found, key=lambda holding: (-holding.known, holding.is_person, holding.holder.name))

    def warnings_on_granting(self, environment: Environment, *holders: Holder | None) -> list[str]:
        """Only where the environment is new to them: a renewal, or a colleague's grant, shows nothing more."""
        held = [self.holdings[holder] for holder in holders if holder in self.holdings]
        return [
            holding.warning(with_one_more=True)
            for holding in held
            if environment.pk not in holding.sights and holding.known + 1 >= holding.threshold
        ]

    def _read_sights(self) -> None:
        outsiders = User.objects.filter(is_researcher=False).select_related("organisation", "tier")
        people = {person.pk: person for person in outsiders}
        left: dict[int, list[PastPost]] = defaultdict(list)
        seen = []
        for post in PastPost.objects.select_related("organisation", "researcher_tier"):
            if post.organisation:
                left[post.user_id].append(post)
            elif post.researcher_tier:
                seen += [
                    (each.pk, each.created_at, Sight(post.user_id, RESEARCHER, State.PAST))
                    for each in self.environments
                    if each.tier.rank <= post.researcher_tier.rank and each.created_at < post.ended_at
                ]
        open_ids = set(live_grants().filter(environment__in=self._visible).values_list("pk", flat=True))
        grants = _grants_that_count(self._visible).annotate(stands=STANDING)
        rows = grants.values_list("pk", "user", "environment", "role", "created_at", "stands")
        for pk, user_id, environment_id, role, since, stands in rows:
            state = State.OPEN if pk in open_ids else State.ON_HOLD if stands else State.PAST
            seen.append((environment_id, since, Sight(user_id, role, state)))
        for environment_id, since, sight in seen:
            if person := people.get(sight.person):
                self._add(person, environment_id, sight)
                if person.organisation:
                    self._add(person.organisation, environment_id, sight)
            for post in left[sight.person]:
                if post.organisation and since < post.ended_at:
                    self._add(post.organisation, environment_id, Sight(sight.person, sight.role, State.PAST))

    def _add(self, holder: Holder, environment_id: int, sight: Sight) -> None:
        if (holding := self.holdings.get(holder)) is None:
            size = len(self.environments)
            holding = self.holdings[holder] = Holding(holder, self.limits.threshold(holder, size), size)
        holding.sights.setdefault(environment_id, []).append(sight)


def _grants_that_count(environments: QuerySet[Environment]) -> QuerySet[Grant]:
    """All but those that ended before their holder accepted the terms, and so never opened anything."""
    end = Least(Coalesce(OuterRef("revoked_at"), OuterRef("expires_at")), OuterRef("expires_at"))
    return Grant.objects.filter(
        STANDING
        | Q(role=Role.DESIGNER)
        | Exists(Acceptance.objects.filter(user=OuterRef("user"), created_at__lte=end))
        | Exists(excused_from_paperwork().filter(pk=OuterRef("user"))),
        environment__in=environments,
    )
