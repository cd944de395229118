"""A second wave, on the last steps of the quiz's run."""

from django.db.models import Max

from auditplatform.demo.lab import Lab, first_audit
from reviews.actions.waves import Reach, add_wave

WAVE = 10


def fill(lab: Lab) -> None:
    audit = first_audit(lab.quiz)
    last = audit.strata.aggregate(last=Max("last_step"))["last"]
    if Reach.of(audit, (last, last)).left:
        before = audit.items.count()
        add_wave(actor=lab.people["researcher"], audit=audit, size=WAVE, before=before, stretch=(last, last))
