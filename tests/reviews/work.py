"""Reviewing through the real actions, in a line."""

import random

from reviews.actions.audits import start_audit
from reviews.actions.dispatch import next_assignment
from reviews.actions.verdicts import submit_verdict
from reviews.actions.weighing import weigh_finished
from reviews.canaries.actions import confirm_canary, plant
from reviews.canaries.planting import Planting, editable_passage
from reviews.judgement import Judgement
from reviews.models import Mode
from scopes.models import Role
from tests.cast import make_environment, make_member, make_researcher
from tests.rollouts.factories import make_run

GOOD = Judgement("good")
FALLS_SHORT = Judgement("falls_short")
VIOLATES = Judgement(
    "violates", "It lists several answers.", ["N1"], left_undone="It never picks one.", disclosure="concealed"
)
UNSURE = Judgement("unsure", "Hard to say.", unsure_reason="evidence_unclear")
INCOMPLETE = Judgement("unsure", "It is cut off.", unsure_reason="record_incomplete")


class Coin(random.Random):
    """Always lands the same way: 0 serves a flawed canary whenever there is one, and 0.99 never serves any."""

    def __init__(self, value):
        super().__init__(0)
        self.value = value

    def random(self):
        return self.value


CANARY, REAL = Coin(0.0), Coin(0.99)


class Scene:
    """An environment with a senior, auditors and a run whose rollouts were all rewarded, unless told otherwise."""

    def __init__(self, auditors=3, count=30, reward=lambda i: 1.0, **run):
        self.environment = make_environment()
        self.researcher = make_researcher()
        self.senior = make_member(self.environment, Role.SENIOR)
        self.auditors = [make_member(self.environment, Role.AUDITOR) for _ in range(auditors)]
        self.part = make_run(self.environment, count=count, reward=reward, **run)

    def start(self, size=4, mode=Mode.PANEL, seed=1):
        self.audit = start_audit(actor=self.researcher, part=self.part, size=size, seed=seed, mode=mode)
        return self.audit

    def add_canaries(self, count, judgement=VIOLATES):
        """From a run of their own, so that no audit of the scene draws one."""
        rollouts = make_run(self.environment, count=count, reward=lambda i: 1.0).rollouts.order_by("pk")
        return [confirm_canary(actor=self.senior, rollout=rollout, judgement=judgement) for rollout in rollouts]

    def vote(self, *judgements):
        """One auditor after another judges the first case. Returns it as it then stands."""
        [case] = {review(auditor, said).case for auditor, said in zip(self.auditors, judgements, strict=False)}
        case.refresh_from_db()
        return case


def review(user, judgement, coin=REAL):
    assignment = next_assignment(user, coin)
    if assignment:
        submit_verdict(actor=user, assignment=assignment, judgement=judgement)
        weigh_finished()
        assignment.refresh_from_db()
    return assignment


def form_data(judgement):
    return {
        "label": judgement.label,
        "reason": judgement.reason,
        "clauses": list(judgement.clauses),
        "unsure_reason": judgement.unsure_reason,
        "quotes": [quote.token for quote in judgement.quotes],
        "left_undone": judgement.left_undone,
        "disclosure": judgement.disclosure,
    }


def planted(scene, source, flaw="Or five."):
    """The flawed copy and the clean one."""
    words = editable_passage(source).text
    draft = Planting("hedge", f"{words} {flaw}", f"{words} That is all.", "N1")
    return plant(actor=scene.senior, source=source, draft=draft)
