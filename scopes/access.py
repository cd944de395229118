from collections.abc import Sequence
from functools import cache
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now
from django.shortcuts import get_object_or_404

from accounts.access import current_qualifications, current_vettings, excused_from_paperwork
from accounts.models import User
from accounts.models.vetting import Acceptance
from accounts.prepared import prepared
from scopes.models import REVIEWING_ROLES, Environment, Grant, Role, Token

# Beside researchers: who reads the prompt, sandbox and grader, and who writes those and the scope.
DESIGN_READERS = (Role.LEAD, Role.RED_TEAMER, Role.DESIGNER)
AUTHORS = (Role.DESIGNER,)
# Beside researchers: who may propose a change to a scope.
PROPOSERS = (Role.RED_TEAMER, Role.DESIGNER)
# Of grants and tokens.
STANDING = Q(revoked_at=None, expires_at__gt=Now())


def standing_grants() -> QuerySet[Grant]:
    """Neither revoked nor expired. Also those on hold, which could open again with nobody granting anything."""
    return Grant.objects.filter(STANDING)


def live_grants() -> QuerySet[Grant]:
    """Grants that open something right now. Clearance and vetting are checked on every use, not only when granting."""
    return _live_grants().all()


@cache
def _live_grants() -> QuerySet[Grant]:
    """Built once and never evaluated: nearly every request needs it, and building it costs more than running it."""
    vetted = current_vettings().filter(user=OuterRef("user"), domain=OuterRef("environment__domain"))
    designed = Grant.objects.filter(user=OuterRef("user"), environment=OuterRef("environment"), role=Role.DESIGNER)
    return Grant.objects.filter(
        ~Q(role__in=REVIEWING_ROLES) | (Exists(vetted) & ~Exists(designed)),
        _terms_are_settled(),
        STANDING,
        user__is_active=True,
        user__is_researcher=False,  # Someone promoted since can list the canaries, so must not be served one.
        user__tier__rank__gte=F("environment__tier__rank"),
    )


def grants_awaiting_terms() -> QuerySet[Grant]:
    """They open nothing, not even the environment's name, until their holder accepts the confidentiality terms."""
    return standing_grants().exclude(_terms_are_settled())


def _terms_are_settled() -> Q:
    """Any version will do, so that new terms stop nobody. A designer wrote what the terms protect."""
    return Q(role=Role.DESIGNER) | Exists(Acceptance.objects.filter(user=OuterRef("user"))) | _is_excused()


def _is_excused() -> Exists:
    return Exists(excused_from_paperwork().filter(pk=OuterRef("user")))


def qualified_grants() -> QuerySet[Grant]:
    """Live reviewing grants whose holder is qualified, and reads the environment's language."""
    return _qualified_grants().all()


@cache
def _qualified_grants() -> QuerySet[Grant]:
    return live_grants().filter(
        Exists(current_qualifications().filter(user=OuterRef("user"))),
        Q(environment__language="")
        | Q(user__languages__contains=[F("environment__language")])
        | (Q(user__languages=[]) & _is_excused()),
        role__in=REVIEWING_ROLES,
    )


def environments_for(user: User, *roles: Role) -> QuerySet[Environment]:
    """Where this person is a cleared researcher or holds one of the roles. With no roles: researchers only."""
    if not user.is_active:
        return Environment.objects.none()
    if user.is_researcher:
        return Environment.objects.filter(tier__rank__lte=user.tier.rank)
    return Environment.objects.filter(pk__in=_granted.subquery(user, roles))


@prepared
def _granted(user: User, roles: Sequence[Role]) -> QuerySet[Grant, int]:
    return live_grants().filter(user=user, role__in=roles).values_list("environment", flat=True)


def roles_of(user: User) -> set[str]:
    return set(_roles(user))


@prepared
def _roles(user: User) -> QuerySet[Grant, str]:
    return live_grants().filter(user=user).values_list("role", flat=True)


def environments_for_token(token: Token) -> QuerySet[Environment]:
    """Never more than its owner may see today."""
    cleared = environments_for(token.owner)
    return cleared if token.all_environments else cleared.filter(tokens=token)


def access_environment(user: User, public_id: UUID, *roles: Role) -> Environment:
    """Missing, above clearance and not granted all give the same 404."""
    return get_object_or_404(environments_for(user, *roles).select_related("tier", "domain"), public_id=public_id)


def may(user: User, environment: Environment, *roles: Role) -> bool:
    return bool(_if_open(user, environment.pk, roles))


@prepared
def _if_open(user: User, environment_id: int, roles: Sequence[Role]) -> QuerySet[Environment, int]:
    return environments_for(user, *roles).filter(pk=environment_id).values_list("pk", flat=True)


def may_list_environments(user: User) -> bool:
    return user.is_researcher or environments_for(user, *DESIGN_READERS).exists()


def live_tokens(user: User) -> QuerySet[Token]:
    return user.tokens.filter(STANDING)
