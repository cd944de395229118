"""Who hears of a change of stage."""

from collections.abc import Iterable
from typing import LiteralString

from django.urls import reverse

from accounts.models import User
from accounts.notifications.actions import notify
from lifecycle.stages.access import signable_by
from lifecycle.stages.models import StageChange
from scopes.access import DESIGN_READERS
from scopes.models import Role, Stage
from scopes.people import people_of


def tell_of(change: StageChange) -> None:
    environment = change.environment

    def tell(people: Iterable[User], headline: LiteralString) -> None:
        others = [person for person in people if person != change.actor]
        path = reverse("lifecycle", args=[environment.public_id])
        notify(others, key=f"stage:{change.public_id}", headline=headline, path=path)

    if change.kind == StageChange.Kind.WITHDRAWN:
        return
    if change.kind == StageChange.Kind.LIFTED:
        tell(people_of(environment, *DESIGN_READERS), "An environment's freeze was lifted.")
        return
    match change.stage:
        case Stage.RED_TEAM | Stage.PORTFOLIO:
            people = people_of(environment, Role.RED_TEAMER)
            if signers := [person for person in people if signable_by(person).filter(pk=environment.pk).exists()]:
                tell(signers, "An environment awaits your review and signature.")
            else:
                tell(people_of(environment), "An environment awaits a signature, and nobody can give it yet.")
        case Stage.DESIGN:
            tell(people_of(environment, Role.DESIGNER), "An environment is back in design, and needs clearing again.")
        case Stage.CLEARED:
            tell(people_of(environment, Role.DESIGNER), "An environment was cleared for training.")
        case Stage.FROZEN:
            tell(people_of(environment, *DESIGN_READERS), "An environment was frozen, and needs a fix.")
        case Stage.RETIRED:
            tell(people_of(environment, *DESIGN_READERS), "An environment was retired.")
