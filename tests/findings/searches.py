"""Working a rollback search, with a researcher's own verdicts."""

from findings.rollback.actions import start_search
from findings.rollback.advice import advice_for
from findings.rollback.sweep import sweep
from reviews.actions.cases import settle
from reviews.models import Case, Decision, Mode


def settle_all(cases, outcome_of):
    for case in cases.exclude(state=Case.State.SETTLED).select_related("rollout"):
        settle(case, outcome_of(case.rollout), Decision.Basis.CONSENSUS)


def hacks_from(step):
    return lambda rollout: "violates" if rollout.step >= step else "good"


def search(researcher, part, outcome_of):
    audit = start_search(actor=researcher, part=part, mode=Mode.PANEL, seed=1).audit
    while (cases := Case.objects.filter(items__audit=audit).exclude(state=Case.State.SETTLED)).exists():
        settle_all(cases, outcome_of)
        sweep()
    return advice_for(part)
