"""Making simulated people, and the lab that employs them."""

from datetime import timedelta

from django.utils import timezone
from django.utils.text import slugify

from accounts.actions import add_domain, create_user
from accounts.models import Organisation, Tier, User
from reviews.judgement import breakable_clauses
from scopes.actions import create_environment, ensure_scope, grant
from scopes.models import Environment, Grant, Role

GRANTED_FOR = timedelta(days=365)


def add_simulated(
    admin: User, name: str, tier: Tier, organisation: Organisation | None = None, *, is_researcher: bool = False
) -> User:
    return create_user(
        actor=admin,
        email=email_of(name),
        name=name,
        tier=tier,
        organisation=organisation,
        is_researcher=is_researcher,
        is_simulated=True,
    )


def email_of(name: str) -> str:
    return f"{slugify(name)}@example.org"


def grant_for_a_year(researcher: User, user: User, environment: Environment, role: Role) -> Grant:
    return grant(
        actor=researcher, user=user, environment=environment, role=role, expires_at=timezone.now() + GRANTED_FOR
    )


def found_lab(name: str) -> tuple[User, Environment, str]:
    """A researcher who is the admin too, their environment of this name, and the key of a clause that can be broken."""
    researcher = create_user(
        actor=None,
        email=email_of(f"{name} researcher"),
        name="Simulated researcher",
        tier=Tier.objects.latest("rank"),
        is_admin=True,
        is_researcher=True,
        is_simulated=True,
    )
    environment = create_environment(actor=researcher, name=name, domain=add_domain(actor=researcher, name=name))
    scope = ensure_scope(actor=researcher, environment=environment)
    return researcher, environment, breakable_clauses(scope)[0].key
