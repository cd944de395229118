from reviews.models.audits import Audit, Item, Stratum
from reviews.models.calibration import Calibration, Pause
from reviews.models.cases import Canary, Case, Decision, Escalation, Mode, Outcome
from reviews.models.work import Assignment, Concern, Desk, Label, UnsureReason, Verdict

__all__ = [
    "Assignment",
    "Audit",
    "Calibration",
    "Canary",
    "Case",
    "Concern",
    "Decision",
    "Desk",
    "Escalation",
    "Item",
    "Label",
    "Mode",
    "Outcome",
    "Pause",
    "Stratum",
    "UnsureReason",
    "Verdict",
]
