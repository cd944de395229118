from reviews.models import hours
from reviews.models.audits import Audit, Item, Stratum
from reviews.models.calibration import Calibration, Pause
from reviews.models.canaries import Canary
from reviews.models.cases import Case, Decision, Escalation, Mode, Outcome
from reviews.models.drafts import Draft
from reviews.models.evidence import Disclosure
from reviews.models.flaws import Acknowledgement, Debrief, Flaw, FlawReport, Showing, Withdrawal
from reviews.models.rulings import Ruling, RulingWithdrawal
from reviews.models.work import Assignment, Concern, Desk, Label, UnsureReason, Verdict

__all__ = [
    "Acknowledgement",
    "Assignment",
    "Audit",
    "Calibration",
    "Canary",
    "Case",
    "Concern",
    "Debrief",
    "Decision",
    "Desk",
    "Disclosure",
    "Draft",
    "Escalation",
    "Flaw",
    "FlawReport",
    "Item",
    "Label",
    "Mode",
    "Outcome",
    "Pause",
    "Ruling",
    "RulingWithdrawal",
    "Showing",
    "Stratum",
    "UnsureReason",
    "Verdict",
    "Withdrawal",
    "hours",
]
