from django.utils import timezone

from reviews.models import Pause
from tests.auditplatform.url_rules.roles import AUDITOR, SIGNED_IN

RULES = {
    "course": (None, SIGNED_IN),
    "lesson": ("lesson_key", SIGNED_IN),
    "refresher": ("refreshed_pause", AUDITOR),
    "refresher-lesson": ("refreshed_pause_and_lesson", AUDITOR),
}


def arguments(scene):
    # Lifted, so that the auditor still reaches their work.
    pause = Pause.objects.create(
        auditor=scene.people["auditor"], domain=scene.environment.domain, chart="misses", lifted_at=timezone.now()
    )
    return {
        "lesson_key": "too-lenient",
        "refreshed_pause": pause.public_id,
        "refreshed_pause_and_lesson": [pause.public_id, "too-lenient"],
    }
