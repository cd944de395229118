from uuid import UUID

from django.shortcuts import get_object_or_404

from accounts.models import User
from rollouts.access import run_parts_for
from rollouts.models import RunPart


def access_part(user: User, public_id: UUID) -> RunPart:
    return get_object_or_404(run_parts_for(user).select_related("run", "environment"), public_id=public_id)
