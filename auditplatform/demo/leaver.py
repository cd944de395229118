"""A simulated contractor who has left, so that the admin can read what off-boarding did."""

from accounts.actions.applications import accept_terms
from accounts.actions.offboarding import offboard
from accounts.models.vetting import Terms
from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import add_simulated
from auditplatform.simulation.team import assign
from reviews.actions.offers import fill_queue
from scopes.models import Role


def fill(lab: Lab) -> None:
    environment = lab.ward.environment
    leaver = add_simulated(lab.admin, "Simulated leaver", environment.tier, lab.vendor)
    accept_terms(actor=leaver, version=Terms.current().number)
    assign(
        admin=lab.admin, researcher=lab.people["researcher"], environment=environment, user=leaver, role=Role.AUDITOR
    )
    fill_queue(leaver, lab.rng)
    offboard(actor=lab.admin, user=leaver)
