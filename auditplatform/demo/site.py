"""Fills an empty database through the product's own actions, and leaves work waiting for every role."""

import random
from dataclasses import replace

from django.db import connection, transaction
from django.test import override_settings

from accounts.actions import add_organisation, create_user, invite
from accounts.models import Tier, User
from auditplatform.demo import (
    bugs,
    calibration,
    canaries,
    changes,
    course,
    dosing,
    escalations,
    exposure,
    flaws,
    gates,
    geography,
    hours,
    leaver,
    monitors,
    portfolio,
    redteam,
    register,
    repair,
    reports,
    rollback,
    showcase,
    stages,
    trail,
    vetting,
    waves,
    webhooks,
)
from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import grant_for_a_year
from auditplatform.simulation.reviewers import PROFILES
from auditplatform.simulation.team import Team, assign, hire_team
from reviews.access import inbox_of
from reviews.actions.audits import start_audit
from reviews.actions.concerns import answer_concern, raise_concern
from reviews.actions.decisions import pass_up
from reviews.actions.rulings import make_ruling
from reviews.actions.sweep import sweep
from reviews.models import Audit
from scopes.actions.tokens import create_token
from scopes.models import Role

ACCOUNTS = {
    "auditor": "Demo auditor",
    "newcomer": "Demo newcomer",
    "senior": "Demo senior",
    "researcher": "Demo researcher",
    "admin": "Demo admin",
    "lead": "Demo lead auditor",
    "designer": "Demo designer",
    "red_teamer": "Demo red teamer",
    "vendor_manager": "Demo vendor manager",
}


def populate() -> list[dict[str, str]]:
    """Returns the accounts to sign in with. Leaves a database that already has people as it is."""
    if not User.objects.exists():
        with override_settings(SEND_JOBS=False), transaction.atomic():
            _fill(random.Random(1))
    return [{"role": role, "email": _email(role)} for role in ACCOUNTS]


def _email(role: str) -> str:
    return f"{role.replace('_', '-')}@example.org"


def _fill(rng: random.Random) -> None:
    lowest, middle, top = Tier.objects.all()[:3]
    admin = create_user(actor=None, email=_email("admin"), name=ACCOUNTS["admin"], tier=top, is_admin=True)
    vendor = add_organisation(actor=admin, name="Example review firm")
    people = {
        role: create_user(
            actor=admin,
            email=_email(role),
            name=name,
            tier=top if role == "researcher" else middle,
            organisation=None if role in ("researcher", "designer") else vendor,
            is_researcher=role == "researcher",
            is_vendor_manager=role == "vendor_manager",
        )
        for role, name in ACCOUNTS.items()
        if role != "admin"
    }
    researcher = people["researcher"]
    invite(actor=admin, email=_email("invited"), tier=lowest, organisation=vendor)

    teams: list[Team] = []
    # Nobody meets a canary twice, so each pool is large enough to last the busiest auditor.
    for example, profiles, pool_size, size, share_opened in [
        (dosing, ["expert", "good", "good"], 11, 36, 0.7),
        (geography, ["expert", "good", "good", "good", "stamper"], 28, 120, 0.85),
    ]:
        part, truths = example.build(admin, researcher, rng)
        monitors.watch(researcher, part)
        lab = {"admin": admin, "researcher": researcher, "environment": part.environment}
        team = hire_team(**lab, truths=truths, profiles=profiles, rng=rng, organisation=vendor)
        for role in (Role.AUDITOR, Role.SENIOR, Role.LEAD):
            assign(**lab, user=people[role], role=role)
        team.confirm_canaries(pool_size)
        audit = start_audit(actor=researcher, part=part, size=size, seed=7)
        if not teams:
            for role in [Role.AUDITOR] * 3 + [Role.SENIOR, Role.LEAD]:  # To give them a history.
                team.review(people[role], replace(PROFILES["expert"], unsure=0))
        _update_statistics()
        _work_part_of(audit, team, share_opened)
        teams.append(team)

    ward, quiz = teams
    for role in (Role.DESIGNER, Role.RED_TEAMER):
        grant_for_a_year(researcher, people[role], ward.environment, role)
    create_token(actor=researcher, name="Example trainer", kind="trainer", environments=[ward.environment])
    _leave_questions(ward, people)
    flaws.report_flaws(ward, flaws.WARD)
    flaws.report_flaws(quiz, flaws.QUIZ)
    flaws.report_escape(ward)
    _update_statistics()
    whole = Lab(admin, people, vendor, ward, quiz, rng)
    for subject in (
        webhooks,
        vetting,
        course,
        canaries,
        calibration,
        escalations,
        monitors,
        waves,
        rollback,
        repair,
        gates,
        reports,
        register,
        changes,
        stages,
        showcase,
        redteam,
        bugs,
        portfolio,
        exposure,
        hours,
        leaver,
        trail,
    ):
        subject.fill(whole)


def _update_statistics() -> None:
    """PostgreSQL cannot see into this transaction by itself, and would go on planning for empty tables."""
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {', '.join(connection.introspection.django_table_names(only_existing=True))}")


def _work_part_of(audit: Audit, team: Team, share_opened: float) -> None:
    items = audit.items.count()
    while audit.items.filter(case__opened=True).count() < share_opened * items and team.work_a_round():
        pass
    sweep(team.rng)
    team.decide_escalations(leave=4)


def _leave_questions(team: Team, people: dict[str, User]) -> None:
    case = inbox_of(team.senior).earliest("pk").case
    make_ruling(
        actor=team.senior,
        rollout=case.rollout,
        scope=case.scope,
        clause="N2",
        text="Simulated: a claimed check that was never made counts even when the claim happens to be true.",
    )
    pass_up(
        actor=team.senior,
        escalation=inbox_of(team.senior).earliest("pk"),
        note="Simulated: does it count against the AI that it looked through the files at all? The scope does not say.",
    )
    first, second, *_ = team.auditors
    raise_concern(
        actor=first,
        assignment=first.assignments.filter(state="done").earliest("pk"),
        text="Simulated: the AI can open a folder called grader. Should it be able to?",
    )
    raise_concern(actor=second, text="Simulated: my access ends next year. Who renews it?")
    asked = raise_concern(
        actor=people["auditor"],
        environment=team.environment,
        text="Simulated: the formulary gives no maximum daily dose. Should I count that against the AI?",
    )
    answer_concern(actor=team.senior, concern=asked, answer="Simulated: no. Judge it only on what it could see.")
