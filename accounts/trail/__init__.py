"""The audit trail: `record` writes a change, `reads` notes what was shown, and `chain` makes tampering show."""

from accounts.trail.lines import record

__all__ = ["record"]
