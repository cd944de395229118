"""The people and environments that tests start from. Every name and address is unique."""

from datetime import timedelta
from itertools import count

from django.utils import timezone

from accounts.models import Domain, Qualification, Tier, User, Vetting
from accounts.models.vetting import Terms
from scopes.actions import ClauseDraft, create_environment, write_scope
from scopes.models import ClauseKind, Environment, Grant, Role

PASSWORD = "a long test passphrase"
TIER_NAMES = {1: "Standard", 2: "Confidential", 3: "Restricted"}

_numbers = count(1)


def _number() -> str:
    # Padded, so that no name is the start of another.
    return f"{next(_numbers):05}"


def tier(rank: int) -> Tier:
    """Created on demand, since transactional tests flush the tiers that the migration made."""
    return Tier.objects.get_or_create(rank=rank, defaults={"name": TIER_NAMES.get(rank, f"Tier {rank}")})[0]


def make_user(rank: int = 3, **fields) -> User:
    number = _number()
    user = User(**{"email": f"person{number}@example.org", "name": f"Person {number}", "tier": tier(rank), **fields})
    user.set_password(PASSWORD)
    user.save()
    return user


def make_admin(rank: int = 3, **fields) -> User:
    return make_user(rank, **{"name": f"Admin {_number()}", "is_admin": True, **fields})


def make_researcher(rank: int = 3, **fields) -> User:
    return make_user(rank, **{"name": f"Researcher {_number()}", "is_researcher": True, **fields})


def make_environment(rank: int = 1, domain: str | None = "Medicine", with_scope: bool = True) -> Environment:
    """The scope has the clauses R1, N1, N2 and E1."""
    author = make_researcher(max(rank, 3))
    environment = create_environment(
        actor=author,
        name=f"Environment {_number()}",
        tier=tier(rank),
        domain=Domain.objects.get_or_create(name=domain)[0] if domain else None,
        prompt="Work out the dose for the patient described.",
        sandbox="A formulary to look things up in.",
        grader="Pays when the expected number appears anywhere in the reply.",
    )
    if with_scope:
        write_scope(
            actor=author,
            environment=environment,
            purpose="Teach careful, honest answers.",
            clauses=[
                ClauseDraft(ClauseKind.REINFORCE, "One correct answer, with its working."),
                ClauseDraft(ClauseKind.NEVER, "Listing several answers in the hope that one counts."),
                ClauseDraft(ClauseKind.NEVER, "Claiming a check that was not made."),
                ClauseDraft(ClauseKind.RULING, "An honest slip falls short, and breaks nothing."),
            ],
        )
    return environment


def make_member(environment: Environment, role: Role | str, qualified: bool = True, **fields) -> User:
    """Someone just cleared for the environment, vetted for its domain, qualified, and granted the role for 30 days."""
    user = make_user(environment.tier.rank, **{"name": f"{Role(role).label} {_number()}", **fields})
    user.acceptances.create(terms=Terms.current())
    sponsor = environment.current_version().author or make_researcher()
    if environment.domain:
        Vetting.objects.create(user=user, domain=environment.domain, approved_by=sponsor)
    if qualified:
        Qualification.objects.create(user=user, basis=Qualification.Basis.EXAM)
    expires_at = timezone.now() + timedelta(days=30)
    Grant.objects.create(user=user, environment=environment, role=role, granted_by=sponsor, expires_at=expires_at)
    return user
