from reviews.models.audits import Audit, Item, Stratum
from reviews.models.calibration import Calibration, Pause
from reviews.models.cases import Canary, Case, Decision, Escalation, Mode, Outcome
from reviews.models.drafts import Draft
from reviews.models.evidence import Disclosure
from reviews.models.rulings import Ruling, RulingWithdrawal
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
    "Disclosure",
    "Draft",
    "Escalation",
    "Item",
    "Label",
    "Mode",
    "Outcome",
    "Pause",
    "Ruling",
    "RulingWithdrawal",
    "Stratum",
    "UnsureReason",
    "Verdict",
]
