import random
from dataclasses import dataclass

from accounts.models import Organisation, User
from auditplatform.simulation.team import Team
from reviews.models import Audit
from scopes.models import Environment


@dataclass(frozen=True)
class Lab:
    """What the demo's audits leave behind, for each subject to add its examples to."""

    admin: User
    people: dict[str, User]  # By role.
    vendor: Organisation
    ward: Team
    quiz: Team
    rng: random.Random

    def team_of(self, environment: Environment) -> Team:
        return self.ward if environment == self.ward.environment else self.quiz


def first_audit(team: Team) -> Audit:
    return Audit.objects.filter(part__environment=team.environment, purpose=Audit.Purpose.ESTIMATE).earliest("pk")
