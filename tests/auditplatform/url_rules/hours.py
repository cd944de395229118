from django.utils import timezone

from reviews.hours.actions import dispute_hours
from tests.auditplatform.url_rules.roles import ADMIN, AUDITOR, MANAGERS, OVERSEES, SIGNED_IN

RULES = {
    "hours": (None, SIGNED_IN),
    "clock-training": (None, SIGNED_IN),
    "clock-review": ("assignment", AUDITOR),
    "clock-case": ("escalation", OVERSEES),
    "clock-canaries": ("environment", OVERSEES),
    "costs": (None, MANAGERS),
    "rates": (None, ADMIN),
    "statement": ("organisation", MANAGERS),
    "statement-no-vendor": (None, ADMIN),
    "hours-dispute": ("hours_dispute", ADMIN),
}


def arguments(scene):
    author, day = scene.people["auditor"], timezone.localdate()
    dispute = dispute_hours(actor=author, day=day, duty="auditor", minutes=20, text="My connection dropped.")
    return {"hours_dispute": dispute.public_id}
