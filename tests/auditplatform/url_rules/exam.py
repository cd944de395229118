from curriculum.exam.actions import start_practice
from curriculum.exam.models import Sitting
from tests.auditplatform.url_rules.roles import ADMIN, AUDITOR, SIGNED_IN

RULES = {
    "practice": (None, SIGNED_IN),
    "exam": (None, SIGNED_IN),
    "question": ("question", AUDITOR),
    "keep-question": ("question", AUDITOR),
    "question-transcript": ("question", AUDITOR),
    "question-quote": ("question", AUDITOR),
    "exam-tries": (None, ADMIN),
    "allow-exam-try": ("exam_try", ADMIN),
}


def arguments(scene):
    auditor = scene.people["auditor"]
    failed = Sitting.objects.create(user=auditor, kind=Sitting.Kind.EXAM, finished_at=auditor.grants.first().created_at)
    return {"question": start_practice(actor=auditor).questions.first().public_id, "exam_try": failed.public_id}
