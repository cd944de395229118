"""Why a person cannot hold a role, in words. `access.live_grants` decides; this explains, and tests hold them equal."""

from accounts.access import current_vettings
from accounts.models import User
from scopes.models import REVIEWING_ROLES, Environment, Role


class Eligibility:
    """Answers for any number of people from two queries."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.vetted = set(current_vettings().filter(domain=environment.domain_id).values_list("user", flat=True))
        self.designers = set(environment.grants.filter(role=Role.DESIGNER).values_list("user", flat=True))

    def obstacles(self, user: User, role: str) -> list[str]:
        tier, domain = self.environment.tier, self.environment.domain
        if not user.is_active:
            return [f"{user}’s account is deactivated. An admin can reactivate it."]
        if user.is_researcher:
            return [f"{user} is a researcher, and already has every environment within their clearance."]
        if role in REVIEWING_ROLES and user.pk in self.designers:
            return [f"{user} is or was a designer of this environment, and nobody reviews their own work."]
        found = []
        if user.tier.rank < tier.rank:
            found.append(f"{user} is cleared for {user.tier}, and this environment is {tier}. An admin can raise that.")
        if role in REVIEWING_ROLES:
            if domain is None:
                found.append("This environment has no domain, so nobody is vetted to review it. Set one in Settings.")
            elif user.pk not in self.vetted:
                found.append(f"{user} is not vetted for {domain}. An admin can record that on the person’s page.")
        return found
