from contextvars import ContextVar
from typing import Any

from django.db.models import Model

from accounts.models import AuditEvent, User
from accounts.models.trail import signature_of
from accounts.prepared import insert

# The kinds that the request under way has recorded.
recorded: ContextVar[set[str] | None] = ContextVar("recorded", default=None)


def record(actor: User | None, kind: str, target: Model, **details: Any) -> None:
    """Append to the audit trail, in the caller's transaction. No actor means a worker or a command.

    Admins read the trail without clearance, so details hold ids, counts and states: never scope text, transcript
    text, or the name of an environment or a run.
    """
    event = AuditEvent(
        actor=actor,
        kind=kind,
        target_type=target._meta.model_name or "",
        target_id=str(getattr(target, "public_id", target.pk)),
        details=details,
    )
    event.signature = signature_of(event)
    insert(event)
    if (kinds := recorded.get()) is not None:
        kinds.add(kind)


def is_export(kind: str) -> bool:
    return kind.endswith(("exported", "downloaded"))
