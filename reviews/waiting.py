"""Which cases wait for a person."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from accounts.models import User
from accounts.prepared import prepared
from reviews.access import met_by, shown_to, working_grants
from reviews.canaries.access import met_a_copy
from reviews.models import Case, Desk, Item
from reviews.models.audits import Priority
from scopes.access import environments_for
from scopes.models import SENIOR_ROLES, Environment, Grant

QUEUE_LENGTH = 3


@dataclass(frozen=True)
class Work:
    """Where one person could be given cases now, and where their verdict settles a case."""

    user: User
    environments: set[int]
    decisive_in: set[int]

    @property
    def cases(self) -> QuerySet[Case]:
        return waiting_cases(self.user, self.environments, self.decisive_in)

    def upcoming(self) -> list[Case]:
        """The first few of its cases."""
        return _upcoming(self.user, self.environments, self.decisive_in)


def work_for(user: User) -> Work:
    if user.is_researcher:
        cleared = set(_cleared(user))
        return Work(user, cleared, cleared)
    grants = _working(user)
    return Work(user, {where for where, _ in grants}, {where for where, role in grants if role in SENIOR_ROLES})


@prepared
def _cleared(user: User) -> QuerySet[Environment, int]:
    return environments_for(user).values_list("pk", flat=True)


@prepared
def _working(user: User) -> QuerySet[Grant, tuple[int, str]]:
    return working_grants().filter(user=user).values_list("environment", "role")


def waiting_cases(user: User, environments: Collection[int], decisive_in: Collection[int]) -> QuerySet[Case]:
    """In the order in which they are served."""
    cases = Case.objects.select_related("environment").filter(
        ~Exists(met_by(user, "pk")),
        ~Exists(shown_to(user, "rollout")),
        ~Exists(met_a_copy(user, "rollout")),
        environment__in=environments,
        state=Case.State.OPEN,
        held__lt=F("wanted"),
    )
    if user.is_researcher:
        item = Item.objects.filter(case=OuterRef("pk"), audit__in=Desk.objects.filter(user=user).values("audit"))
        running = item.filter(audit__stopped_at=None)
        gate = Desk.objects.filter(user=user, audit__purpose="gate", audit__stopped_at=None)
        at_gate = Priority.objects.filter(case=OuterRef("pk"), audit__in=gate.values("audit"))
        cases = cases.filter(Exists(running) | Exists(at_gate) | Q(Exists(item), opened=True), held=0)
        return cases.order_by("-opened", Subquery(item.values("pk")))
    # A senior's verdict would make a review that someone else is busy with needless.
    return cases.filter(turn__isnull=False).exclude(environment__in=decisive_in, held__gt=0).order_by("-opened", "turn")


@prepared
def _upcoming(user: User, environments: Collection[int], decisive_in: Collection[int]) -> QuerySet[Case]:
    return waiting_cases(user, environments, decisive_in)[:QUEUE_LENGTH]
