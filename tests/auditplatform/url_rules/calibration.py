from django.utils import timezone

from accounts.models import Domain
from reviews.models import Pause
from reviews.models.calibration import Feedback
from tests.auditplatform.url_rules.roles import ADMIN, AUDITOR, MANAGERS, OVERSEES, SIGNED_IN

RULES = {
    "calibration": (None, MANAGERS),
    "auditor-calibration": ("person", MANAGERS),
    "vendor-calibration": ("organisation", MANAGERS),
    "domain-calibration": ("domain", MANAGERS),
    "pause": ("pause", ADMIN),
    "own-pause": ("pause_elsewhere", AUDITOR),
    "pause-look": ("pause", OVERSEES),
    "feedback": (None, SIGNED_IN),
    "feedback-item": ("feedback_item", AUDITOR),
}


def arguments(scene):
    auditor = scene.people["auditor"]
    Pause.objects.filter(pk=scene.rows["pause"].pk).update(environment=scene.environment)
    # In another domain, so that the auditor's other pages stay as they are.
    own = Pause.objects.create(auditor=auditor, domain=Domain.objects.create(name="Heraldry"), chart="misses")
    item = Feedback.objects.create(auditor=auditor, until=timezone.now()).items.create(
        verdict=scene.rows["judged"].verdicts.first(), decision=scene.rows["canary"].case.decisions.first()
    )
    return {"pause_elsewhere": own.public_id, "feedback_item": item.public_id}
