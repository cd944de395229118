"""Why a person cannot hold a role or is given no work, in words. `access` decides, and tests hold the two equal."""

from functools import cached_property

from accounts.access import current_qualifications, current_vettings, excused_from_paperwork
from accounts.models import User
from accounts.models.vetting import Acceptance
from scopes.conflicts.ties import Ties
from scopes.models import REVIEWING_ROLES, Environment, Role


class Eligibility:
    """Answers for any number of people from a fixed number of queries."""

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
        found = self._ties.conflicts(user, role, self.parties) if self.parties else []
        if user.tier.rank < tier.rank:
            found.append(f"{user} is cleared for {user.tier}, and this environment is {tier}. An admin can raise that.")
        if role in REVIEWING_ROLES:
            if domain is None:
                found.append("This environment has no domain, so nobody is vetted to review it. Set one in Settings.")
            elif user.pk not in self.vetted:
                found.append(f"{user} is not vetted for {domain}. An admin can record that on the person’s page.")
        return found

    def waits(self, user: User, role: str) -> list[str]:
        """What keeps work from someone who may hold the role."""
        found, language = [], self.environment.language
        is_excused = user.pk in self._excused
        if role != Role.DESIGNER and user.pk not in self._accepted and not is_excused:
            found.append("Sees nothing here until they accept the confidentiality terms. Their home page asks them to.")
        if role in REVIEWING_ROLES:
            if user.pk not in self._qualified:
                found.append(
                    "Has not passed the exam. They can take the course and exam now, or an admin can waive it."
                )
            if language and language not in user.languages and (user.languages or not is_excused):
                found.append(
                    f"Does not list {self.environment.language_name} among their languages. If they read it, they can "
                    "add it to their application."
                )
        return found

    def doubts(self, user: User) -> list[str]:
        """Ties that may be conflicts, which a researcher must look at before granting."""
        return self._ties.doubts(user, self.parties) if self.parties else []

    def unmatched(self, user: User, reader: User) -> list[str]:
        """What a declaration says in free text, which no rule can match. Only admins may read it."""
        declared = self._ties.latest.get(user.pk)
        if not (declared and declared.details):
            return []
        if reader.is_admin:
            return [f"{user} also declared: “{declared.details}”"]
        return [f"{user} declared details that only an admin can read. Ask one whether they matter here."]

    def notes(self, user: User) -> list[str]:
        """What a researcher should know, though it stops nothing."""
        found = []
        if user.pk in self._excused and user.pk not in self._accepted and not user.is_simulated:
            found.append("Has not accepted the confidentiality terms.")
        if (declared := self._ties.latest.get(user.pk)) and declared.organisations:
            found.append(f"Declared a conflict: {', '.join(declared.organisations)}.")
        return found

    @cached_property
    def parties(self) -> list[str]:
        return list(self.environment.parties.values_list("name", flat=True))

    @cached_property
    def _qualified(self) -> set[int]:
        return set(current_qualifications().values_list("user", flat=True))

    @cached_property
    def _excused(self) -> set[int]:
        return set(excused_from_paperwork().values_list("pk", flat=True))

    @cached_property
    def _accepted(self) -> set[int]:
        return set(Acceptance.objects.values_list("user", flat=True))

    @cached_property
    def _ties(self) -> Ties:
        return Ties()
