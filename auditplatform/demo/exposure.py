"""A consultant who has seen too much, and a conflict declared after the grant."""

from accounts.actions import add_organisation
from accounts.actions.applications import declare_conflicts
from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import add_simulated, grant_for_a_year
from scopes.access import environments_for
from scopes.actions import revoke
from scopes.conflicts.actions import add_parties
from scopes.exposure.models import ExposureLimits
from scopes.models import Role


def fill(lab: Lab) -> None:
    researcher, ward = lab.people["researcher"], lab.ward.environment
    firm = add_organisation(actor=lab.admin, name="Example security firm")

    consultant = add_simulated(lab.admin, "Simulated consultant", researcher.tier, firm)
    environments = environments_for(researcher).order_by("pk")[: ExposureLimits.load().per_person]
    grants = [grant_for_a_year(researcher, consultant, environment, Role.RED_TEAMER) for environment in environments]
    for earlier in grants[:2]:
        revoke(actor=researcher, grant=earlier)

    add_parties(actor=researcher, environment=ward, names=["Example Pharmacy Software Firm Ltd."])
    adviser = add_simulated(lab.admin, "Simulated adviser", researcher.tier, firm)
    grant_for_a_year(researcher, adviser, ward, Role.RED_TEAMER)
    declare_conflicts(actor=adviser, organisations=["example pharmacy-software firm"])
