"""Who may see a canary, and who may be served one."""

from django.db.models import BigIntegerField, Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from accounts.models import User
from accounts.prepared import prepared
from reviews.access import assignments_for, decidable_rollouts, overseen_environments
from reviews.models import Assignment, Canary, Case, Showing
from reviews.models.canaries import PlantingTemplate
from rollouts.models import Rollout, RunPart
from scopes.access import DESIGN_READERS
from scopes.models import SENIOR_ROLES, Grant

# The more people have met a canary, the likelier it is that they have talked about it.
MOST_EXPOSURES = 20

IN_POOL = Q(retired_at=None, spent_at=None)
# A change of mind reopens the case, and that holds its canary back until the case is decided again.
IN_DOUBT = Q(retired_at=None) & (Q(held_at__isnull=False) | ~Q(case__state=Case.State.SETTLED))
# The real rollout behind a canary. Nobody meets two things that have the same one.
ORIGINAL = Coalesce("source", "case__rollout")


def canaries_for(user: User) -> QuerySet[Canary]:
    return Canary.objects.filter(case__environment__in=overseen_environments(user))


def templates_for(user: User) -> QuerySet[PlantingTemplate]:
    return PlantingTemplate.objects.filter(environment__in=overseen_environments(user))


def is_planted(user: User, case: Case) -> bool:
    """False for anyone who does not keep its pool."""
    return canaries_for(user).filter(case=case).exclude(source=None).exists()


def plantable_rollouts(user: User) -> QuerySet[Rollout]:
    """Real ones only: there are no copies of copies."""
    return decidable_rollouts(user).filter(part__in=RunPart.objects.all())


def unused_rollouts(user: User, environment_id: int) -> QuerySet[Rollout]:
    """Behind no canary yet, not even a retired one: nobody may meet two things with the same original."""
    return plantable_rollouts(user).filter(
        ~Exists(Canary.objects.filter(case__rollout=OuterRef("pk"))),
        ~Exists(Canary.objects.filter(source=OuterRef("pk"))),
        part__environment=environment_id,
    )


def disputable_canaries(user: User) -> QuerySet[Canary]:
    """Those that they keep, and those that they have answered."""
    answered = assignments_for(user).filter(canary=OuterRef("pk"), finished_at__isnull=False)
    return Canary.objects.filter(Q(case__environment__in=overseen_environments(user)) | Q(Exists(answered)))


def _opened() -> QuerySet[Assignment]:
    return Assignment.objects.exclude(state=Assignment.State.QUEUED)


def exposures() -> Coalesce:
    """For an annotation: how many people were served the canary."""
    served = _opened().filter(canary=OuterRef("pk")).values("canary").annotate(people=Count("pk"))
    return Coalesce(Subquery(served.values("people")), 0)


def ready_canaries() -> QuerySet[Canary]:
    return (
        Canary.objects.filter(IN_POOL, held_at=None, case__state=Case.State.SETTLED)
        .alias(original=ORIGINAL, exposures=exposures())
        .filter(exposures__lt=MOST_EXPOSURES)
    )


def servable_canaries(user: User, environment_id: int) -> QuerySet[Canary]:
    """None for anyone who can list them, ever could, or can watch their own count on the calibration board."""
    if user.is_researcher or user.is_admin:
        return ready_canaries().none()
    return ready_canaries().filter(
        ~Exists(Grant.objects.filter(user=user, environment=environment_id, role__in=SENIOR_ROLES)),
        Q(probe=None) | ~Exists(probe_readers(environment_id).filter(user=user)),
        ~Exists(_opened().filter(auditor=user, case__rollout=OuterRef("original"))),
        ~Exists(met_a_copy(user, "original")),
        ~Exists(Showing.objects.filter(viewer=user, rollout=OuterRef("original"))),
        case__environment=environment_id,
    )


def probe_readers(environment_id: int) -> QuerySet[Grant]:
    """Ended ones too: whoever could once read a probe would know the canary made from it."""
    return Grant.objects.filter(environment=environment_id, role__in=DESIGN_READERS)


def met_a_copy(user: User, rollout_field: str) -> QuerySet[Assignment]:
    """For a subquery: this person was served a planted copy of the outer row's rollout."""
    return _opened().filter(auditor=user, canary__source=OuterRef(rollout_field))


def original_of(rollout: Rollout) -> Rollout:
    """A planted copy's source, whose place in training it borrows, or else the rollout itself. One query for both."""
    return _original(rollout.pk)[0]


@prepared
def _original(rollout_id: int) -> QuerySet[Rollout]:
    source = Canary.objects.filter(case__rollout=rollout_id).exclude(source=None).values("source")[:1]
    return Rollout.objects.filter(pk=Coalesce(Subquery(source), rollout_id, output_field=BigIntegerField()))


def revealable_canaries() -> QuerySet[Canary]:
    """Spent or retired, so that feedback may show them.

    Not while that would give away a twin, an open page, or a live canary with the same planted words.
    """
    in_play = Canary.objects.filter(IN_POOL).alias(original=ORIGINAL).filter(original=OuterRef("original"))
    being_judged = Assignment.objects.filter(canary=OuterRef("pk"), state=Assignment.State.LEASED)
    alike = Canary.objects.filter(IN_POOL, ~Q(planted_words=""), planted_words=OuterRef("planted_words"))
    return Canary.objects.alias(original=ORIGINAL).filter(
        ~IN_POOL, ~Exists(in_play), ~Exists(being_judged), ~Exists(alike)
    )
