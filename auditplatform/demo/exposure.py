"""A consultant who has seen too much, and a conflict declared after the grant."""

from django.utils import timezone

from accounts.actions import add_organisation, create_user
from accounts.actions.applications import declare_conflicts
from accounts.models import User
from auditplatform.demo.lab import Lab
from auditplatform.simulation.team import GRANTED_FOR
from scopes.access import environments_for
from scopes.actions import grant, revoke
from scopes.conflicts.actions import add_parties
from scopes.exposure.models import ExposureLimits
from scopes.models import Environment, Grant, Role


def fill(lab: Lab) -> None:
    researcher, ward = lab.people["researcher"], lab.ward.environment
    firm = add_organisation(actor=lab.admin, name="Example security firm")

    def hire(name: str) -> User:
        email = f"{name.lower().replace(' ', '-')}@example.org"
        return create_user(
            actor=lab.admin, email=email, name=name, tier=researcher.tier, organisation=firm, is_simulated=True
        )

    def assign(user: User, environment: Environment) -> Grant:
        until = timezone.now() + GRANTED_FOR
        return grant(actor=researcher, user=user, environment=environment, role=Role.RED_TEAMER, expires_at=until)

    consultant = hire("Simulated consultant")
    environments = environments_for(researcher).order_by("pk")[: ExposureLimits.load().per_person]
    for earlier in [assign(consultant, environment) for environment in environments][:2]:
        revoke(actor=researcher, grant=earlier)

    add_parties(actor=researcher, environment=ward, names=["Example Pharmacy Software Firm Ltd."])
    adviser = hire("Simulated adviser")
    assign(adviser, ward)
    declare_conflicts(actor=adviser, organisations=["example pharmacy-software firm"])
