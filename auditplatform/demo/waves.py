"""A second wave, on the last steps of the quiz's run."""

from django.db.models import Max

from auditplatform.demo.lab import Lab
from reviews.actions.waves import Reach, add_wave
from reviews.models import Audit

WAVE = 10


def fill(lab: Lab) -> None:
    audit = Audit.objects.filter(part__environment=lab.quiz.environment, purpose=Audit.Purpose.ESTIMATE).earliest("pk")
    last = audit.strata.aggregate(last=Max("last_step"))["last"]
    if Reach.of(audit, (last, last)).left:
        before = audit.items.count()
        add_wave(actor=lab.people["researcher"], audit=audit, size=WAVE, before=before, stretch=(last, last))
