from typing import Any

from django.db import transaction

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from scopes.access import may
from scopes.models import Environment, ReadingGuide


@transaction.atomic
def set_reading_guide(*, actor: User, environment: Environment, **choices: Any) -> ReadingGuide:
    """`choices` are fields of the guide; those left out stay as they are."""
    require(may(actor, environment))
    guide, _ = ReadingGuide.objects.update_or_create(environment=environment, defaults=choices)
    record(actor, "environment.reading_guide_changed", environment, facts=len(guide.facts), files=len(guide.files))
    return guide
