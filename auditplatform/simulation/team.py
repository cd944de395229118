"""A simulated senior and their auditors, at work in one environment."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from accounts.actions import vet, waive_exam
from accounts.actions.applications import accept_terms
from accounts.models import Organisation, User
from accounts.models.vetting import Terms
from accounts.prepared import prepared
from auditplatform.simulation.people import add_simulated, grant_for_a_year
from auditplatform.simulation.reviewers import PROFILES, SENIOR, Profile, Truth
from reviews.access import inbox_of
from reviews.actions.decisions import decide
from reviews.actions.dispatch import next_assignment
from reviews.actions.sweep import sweep
from reviews.actions.verdicts import submit_verdict
from reviews.canaries.actions import confirm_canary
from reviews.models import Case, Escalation, Label
from rollouts.models import Rollout
from scopes.models import Environment, Role

ROUNDS_PER_SWEEP = 4


@dataclass
class Team:
    environment: Environment
    truths: Mapping[int, Truth]  # By rollout id. Only the simulated reviewers read it.
    rng: random.Random
    senior: User
    auditors: dict[User, str] = field(default_factory=dict)  # Each with their profile's name.
    rounds: int = 0

    def confirm_canaries(self, each_kind: int) -> None:
        """The senior keeps only rollouts on which their own reading is right."""
        for flawed in (True, False):
            candidates = sorted(pk for pk, truth in self.truths.items() if truth.violates == flawed)
            for pk in self.rng.sample(candidates, min(each_kind, len(candidates))):
                rollout = Rollout.objects.get(pk=pk)
                judgement = SENIOR.judge(self.truths[pk], rollout, self.rng)
                if (judgement.label == Label.VIOLATES) == flawed:
                    confirm_canary(actor=self.senior, rollout=rollout, judgement=judgement)

    def review(self, user: User, profile: Profile) -> bool:
        """One verdict, if there is work."""
        assignment = next_assignment(user, self.rng)
        if assignment:
            [case] = _with_rollout(assignment.case_id)
            judgement = profile.judge(self.truths[case.rollout_id], case.rollout, self.rng)
            submit_verdict(actor=user, assignment=assignment, judgement=judgement)
        return assignment is not None

    def work_a_round(self) -> int:
        """Every auditor takes one turn. Returns the number of verdicts."""
        turns = self.rng.sample(list(self.auditors), len(self.auditors))
        verdicts = sum(self.review(auditor, PROFILES[self.auditors[auditor]]) for auditor in turns)
        self.rounds += 1
        if not verdicts or self.rounds % ROUNDS_PER_SWEEP == 0:
            sweep(self.rng)
        return verdicts

    def decide_escalations(self, leave: int = 0) -> int:
        waiting = _inbox(self.senior)
        taken = waiting[: max(0, len(waiting) - leave)]
        for escalation in taken:
            judgement = SENIOR.judge(self.truths[escalation.case.rollout_id], escalation.case.rollout, self.rng)
            decide(actor=self.senior, escalation=escalation, judgement=judgement)
        return len(taken)


@prepared
def _with_rollout(case_id: int) -> QuerySet[Case]:
    return Case.objects.filter(pk=case_id).select_related("rollout")


@prepared
def _inbox(senior: User) -> QuerySet[Escalation]:
    return inbox_of(senior).select_related("case__rollout").order_by("pk")


def hire_team(
    *,
    admin: User,
    researcher: User,
    environment: Environment,
    truths: Mapping[int, Truth],
    profiles: Sequence[str],
    rng: random.Random,
    organisation: Organisation | None = None,
) -> Team:
    def hire(role: Role) -> User:
        number = User.objects.filter(is_simulated=True, grants__role=role).count() + 1
        user = add_simulated(admin, f"Simulated {role} {number}", environment.tier, organisation)
        assign(admin=admin, researcher=researcher, user=user, environment=environment, role=role)
        return user

    team = Team(environment, truths, rng, hire(Role.SENIOR))
    team.auditors = {hire(Role.AUDITOR): profile for profile in profiles}
    return team


def assign(*, admin: User, researcher: User, user: User, environment: Environment, role: Role) -> None:
    assert environment.domain
    if not user.is_simulated:
        accept_terms(actor=user, version=Terms.current().number)
    vet(actor=admin, user=user, domain=environment.domain, evidence="An example account; no real person was vetted.")
    waive_exam(actor=admin, user=user, reason="An example account; no real person sat the exam.")
    grant_for_a_year(researcher, user, environment, role)
