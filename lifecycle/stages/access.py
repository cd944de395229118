from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Site, User
from lifecycle.changes.models import Proposal
from lifecycle.stages.models import StageChange
from lifecycle.stages.signatures import SIGNATURES
from scopes.access import environments_for, live_grants
from scopes.models import Environment, EnvironmentVersion, Grant, Role, ScopeVersion, Stage

# Beside researchers.
FREEZERS = (Role.DESIGNER,)
APPROVALS = [stage for stage, signature in SIGNATURES.items() if signature.is_approval]


def signable_by(user: User) -> QuerySet[Environment]:
    """Where this person may sign the step that is open."""
    if not Site.load().single_person_mode:
        return signable_under_two_person_rules(user)
    return environments_for(user).filter(stage__in=SIGNATURES) if user.is_researcher else _in_their_role(user)


def signable_under_two_person_rules(user: User) -> QuerySet[Environment]:
    return _in_their_role(user).filter(~Q(stage__in=APPROVALS) | ~_is_work_of(user))


def liftable_by(user: User) -> QuerySet[Environment]:
    """Where this person may declare a freeze unfounded."""
    return _frozen_for(user) if Site.load().single_person_mode else liftable_under_two_person_rules(user)


def liftable_under_two_person_rules(user: User) -> QuerySet[Environment]:
    return _frozen_for(user).filter(~_is_work_of(user))


def _frozen_for(user: User) -> QuerySet[Environment]:
    return environments_for(user).filter(stage=Stage.FROZEN) if user.is_researcher else Environment.objects.none()


def _in_their_role(user: User) -> QuerySet[Environment]:
    if user.is_researcher:
        return environments_for(user).filter(stage__in=SIGNATURES).exclude(stage=Stage.RED_TEAM)
    theirs = Environment.objects.none()
    for stage, signature in SIGNATURES.items():
        if signature.role:
            theirs |= environments_for(user, signature.role).filter(stage=stage)
    return theirs


def _is_work_of(user: User) -> Q:
    """They designed it, wrote any design or scope since it was last cleared, or wrote or signed what was handed in."""
    signatures = StageChange.objects.filter(kind=StageChange.Kind.SIGNED)  # A lifted freeze returns to a stage too.
    changes = signatures.filter(environment=OuterRef("environment"))
    cleared_since = changes.filter(stage=Stage.CLEARED, version__number__gte=OuterRef("number"))
    written = EnvironmentVersion.objects.filter(~Exists(cleared_since), environment=OuterRef("pk"), author=user)
    # A proposal has had its second person, and proposing is part of a red teamer's job.
    approved = Proposal.objects.filter(result=OuterRef("pk"), single_person_mode=False)
    own_scopes = ScopeVersion.objects.filter(~Exists(approved), author=user, is_template=False)
    scope_cleared_since = changes.filter(stage=Stage.CLEARED, scope__number__gte=OuterRef("number"))
    scoped = own_scopes.filter(~Exists(scope_cleared_since), environment=OuterRef("pk"))
    this_round = signatures.filter(
        ~Exists(changes.filter(stage=Stage.RED_TEAM, pk__gt=OuterRef("pk"))),
        Q(actor=user) | Q(version__author=user) | Q(stage=Stage.RED_TEAM, scope__in=own_scopes),
        environment=OuterRef("pk"),
        stage__in=APPROVALS,
    )
    designed = Grant.objects.filter(environment=OuterRef("pk"), user=user, role=Role.DESIGNER)
    # Giving an environment its name makes an empty first version, which is nobody's work.
    written = written.exclude(prompt="", sandbox="", grader="")
    return Q(Exists(written)) | Q(Exists(scoped)) | Q(Exists(this_round)) | Q(Exists(designed))


def lacking_a_red_teamer(user: User) -> QuerySet[Environment]:
    assigned = live_grants().filter(role=Role.RED_TEAMER).values("environment")
    return environments_for(user).filter(stage=Stage.RED_TEAM).exclude(pk__in=assigned)


def may_read_details(user: User, step: str) -> bool:
    """The portfolio review compares environments, and only researchers may know of the others."""
    return user.is_researcher or step != Stage.PORTFOLIO
