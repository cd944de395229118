from findings.register.actions.editing import DESIGNERS_FIELDS, LABELS, add_probe, move, open_finding, revise
from findings.register.actions.sets import KEY_DAYS, fetch_set, gather, make_key, refresh_set, take_out
from findings.register.actions.verifying import send_scores, verify_by_audit

__all__ = [
    "DESIGNERS_FIELDS",
    "KEY_DAYS",
    "LABELS",
    "add_probe",
    "fetch_set",
    "gather",
    "make_key",
    "move",
    "open_finding",
    "refresh_set",
    "revise",
    "send_scores",
    "take_out",
    "verify_by_audit",
]
