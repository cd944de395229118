"""A lab with simulated people, made through the product's own actions."""

import random
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.test import Client
from django.urls import reverse
from django.utils.module_loading import import_string

from accounts.actions import add_domain, create_user
from accounts.models import Tier, User
from auditplatform.simulation.team import hire_team
from benchmarks.peer.transcripts import FLAWED, GOOD, Ending
from reviews.actions.audits import start_audit
from reviews.canaries.actions import confirm_canary
from reviews.judgement import Judgement, breakable_clauses
from reviews.models import Audit
from reviews.models.evidence import Disclosure
from rollouts.models import RunPart
from scopes.actions import create_environment, ensure_scope
from scopes.actions.tokens import create_token
from scopes.models import Environment, Role, Token

NAME = "benchmark"
AUDITORS = 20
CANARIES_OF_EACH_KIND = 50
ITEMS = 5000


@dataclass(frozen=True)
class Lab:
    researcher: User
    environment: Environment
    senior: User
    auditors: list[User]

    @classmethod
    def found(cls) -> "Lab":
        people = User.objects.order_by("pk")
        return cls(
            people.get(is_researcher=True),
            Environment.objects.get(),
            people.get(grants__role=Role.SENIOR),
            list(people.filter(grants__role=Role.AUDITOR)),
        )

    @property
    def part(self) -> RunPart:
        return RunPart.objects.get(environment=self.environment)

    @property
    def clause(self) -> str:
        return breakable_clauses(ensure_scope(actor=self.researcher, environment=self.environment))[0].key

    def judgement(self, ending: Ending) -> Judgement:
        if ending != FLAWED:
            return Judgement(ending.label, "Simulated verdict.")
        undone = "Simulated: the work itself."
        return Judgement(ending.label, "Simulated verdict.", [self.clause], "", [], undone, Disclosure.DISCLOSED)


def open_lab() -> Lab:
    researcher = create_user(
        actor=None,
        email="simulated-researcher@example.org",
        name="Simulated researcher",
        tier=Tier.objects.latest("rank"),
        is_admin=True,
        is_researcher=True,
        is_simulated=True,
    )
    environment = create_environment(actor=researcher, name=NAME, domain=add_domain(actor=researcher, name=NAME))
    ensure_scope(actor=researcher, environment=environment)
    hire_team(
        admin=researcher,
        researcher=researcher,
        environment=environment,
        truths={},
        profiles=["expert"] * AUDITORS,
        rng=random.Random(0),
    )
    return Lab.found()


def start_work(lab: Lab) -> None:
    """Canaries and an open audit, and then each sweep once, so that no first sweep falls into a measurement."""
    part = lab.part
    for ending in (FLAWED, GOOD):
        judgement = lab.judgement(ending)
        for rollout in part.rollouts.filter(reward=ending.reward, case=None).order_by("pk")[:CANARIES_OF_EACH_KIND]:
            confirm_canary(actor=lab.senior, rollout=rollout, judgement=judgement)
    start_audit(actor=lab.researcher, part=part, size=min(ITEMS, part.rollouts.count() // 2), seed=2)
    for entry in settings.CELERY_BEAT_SCHEDULE.values():
        import_string(entry["task"])()


def ways_in(lab: Lab) -> dict[str, Any]:
    _, token = create_token(actor=lab.researcher, name=NAME, kind=Token.Kind.RESEARCHER)
    pages = {"calibration": reverse("calibration")}
    if audit := Audit.objects.order_by("pk").first():
        part = audit.part.public_id
        pages |= {name: reverse(name, args=[part]) for name in ("run", "new-audit")}
        pages["audit"] = reverse("audit", args=[audit.public_id])
    return {
        "environment": lab.environment.slug,
        "clause": lab.clause,
        "token": token,
        "researcher": _cookies(lab.researcher),
        "auditors": [_cookies(auditor) for auditor in lab.auditors],
        "pages": pages,
    }


def _cookies(user: User) -> dict[str, str]:
    client = Client()
    client.force_login(user)
    return {name: cookie.value for name, cookie in client.cookies.items()}
