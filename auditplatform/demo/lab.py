import random
from dataclasses import dataclass

from accounts.models import Organisation, User
from auditplatform.simulation.team import Team


@dataclass(frozen=True)
class Lab:
    """What the demo's audits leave behind, for each subject to add its examples to."""

    admin: User
    people: dict[str, User]  # By role.
    vendor: Organisation
    ward: Team
    quiz: Team
    rng: random.Random
