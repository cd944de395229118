from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from reviews.calibration.access import feedback_for, measured_people, own_pauses, pauses_awaiting_advice, with_progress
from reviews.models import Pause


def steps(user: User) -> Iterator[Step]:
    for own in own_pauses(user).filter(lifted_at=None).select_related("domain"):
        detail = "Take the refresher, or appeal." if own.wants_refresher else "An admin will decide, and tell you."
        url = reverse("own-pause", args=[own.public_id])
        yield Step(f"Your reviewing in {own.domain} is paused", detail, "See what happens next", url)

    theirs = Pause.objects.filter(auditor__in=measured_people(user).filter(is_active=True), lifted_at=None)
    if paused := list(with_progress(theirs).values_list("auditor", "appealed")):
        detail = "A pause is a prompt to look, not proof."
        if user.is_admin and (appeals := sum(appealed for _, appealed in paused)):
            detail += f" {count(appeals, 'appeal')} to answer."
        yield Step(
            f"{count(len(dict(paused)), 'auditor')} paused", detail, "See the calibration", reverse("calibration")
        )

    if waiting := list(pauses_awaiting_advice(user).order_by("pk").values_list("public_id", flat=True)):
        detail = "Read the auditor's answers, and advise the admins. The fault may lie with a canary."
        url = reverse("pause-look", args=[waiting[0]])
        yield Step(f"{count(len(waiting), 'pause')} to look at", detail, "Look at the answers", url)

    if feedback_for(user).filter(read_at=None).exists():
        detail = "See how some of the attempts that you judged were settled."
        yield Step("You have new feedback", detail, "Read it", reverse("feedback"))
