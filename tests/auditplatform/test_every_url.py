"""Every URL, as every role and as an outsider. A URL that is not in RULES fails the test."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from accounts.actions import invite, make_password_link
from accounts.models import Invitation, Organisation
from reviews.actions.concerns import raise_concern
from reviews.actions.dispatch import next_assignment
from reviews.actions.flaws import report_escape
from reviews.models import Debrief, Pause
from rollouts.uploads.models import SavedMapping, Upload
from scopes.actions.tokens import create_token
from scopes.models import Role
from tests.auditplatform.url_rules import RULES, SUBJECTS
from tests.auditplatform.url_rules.roles import ANYONE, AUDITOR, GRANTED, READS_RUNS, RESEARCHER, TOKEN_ONLY
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user, tier
from tests.reviews.work import UNSURE, Scene


def url_names(patterns):
    for pattern in patterns:
        yield from url_names(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name]


def test_every_url_has_a_stated_rule():
    assert sorted(url_names(get_resolver().url_patterns), key=str) == sorted(RULES)


@pytest.fixture
def world(db):
    scene = Scene()
    environment, auditor = scene.environment, scene.auditors[0]
    [canary] = scene.add_canaries(1)
    audit = scene.start()
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    judged = escalation.case.assignments.get(auditor=auditor)
    debrief = Debrief.objects.create(assignment=judged, general=False)
    debrief.showings.create(number=1, viewer=auditor, rollout=scene.part.rollouts.filter(case=None).first())
    assignment = next_assignment(auditor)
    admin, firm = make_admin(), Organisation.objects.create(name="A firm")
    member = make_member(environment, Role.AUDITOR, organisation=firm)
    expired = make_member(environment, Role.LEAD)
    expired.grants.update(expires_at=audit.created_at - timedelta(days=1))
    scene.people = {
        **{role: make_member(environment, role) for role in GRANTED - AUDITOR},
        "auditor": auditor,
        "researcher": scene.researcher,
        "admin": admin,
        "vendor_manager": make_user(is_vendor_manager=True, organisation=firm),
        "no_role": make_user(),
        "lead_elsewhere": make_member(make_environment(), Role.LEAD),
        "expired_lead": expired,
        "uncleared_researcher": make_researcher(rank=0),
        "outsider": None,
    }
    invitation_link = invite(actor=admin, email="invited@example.org", tier=tier(1))
    scene.rows = rows = {
        "person": member,
        "vetting": member.vettings.get(),
        "grant": member.grants.get(),
        "invitation": Invitation.objects.get(),
        "tier": environment.tier,
        "domain": environment.domain,
        "organisation": firm,
        "pause": Pause.objects.create(auditor=member, domain=environment.domain, chart="misses"),
        "environment": environment,
        "upload": Upload.objects.create(uploaded_by=scene.researcher, tier=environment.tier, name="a.csv"),
        "mapping": SavedMapping.objects.create(saved_by=scene.researcher, tier=environment.tier, name="A", mapping={}),
        "import": scene.part.imports.get(),
        "part": scene.part,
        "rollout": escalation.case.rollout,
        "audit": audit,
        "assignment": assignment,
        "concern": raise_concern(actor=auditor, assignment=assignment, text="A worry about a secret."),
        "judged": judged,
        "escape": report_escape(actor=auditor, assignment=judged, note="A worry about a secret."),
        "escalation": escalation,
        "canary": canary,
        "ruling": environment.rulings.create(clause="N1", text="Two is several.", author=scene.senior),
        "token": create_token(actor=scene.researcher, name="A script", kind="researcher")[0],
    }
    scene.arguments = {name: row.public_id for name, row in rows.items()} | {
        "sibling": [judged.public_id, 1],
        "audit_and_flaw": [audit.public_id, "escape"],
        "two_rollouts": [escalation.case.rollout.public_id] * 2,
        "invitation_secret": invitation_link.split("/")[-2],
        "password_secret": make_password_link(actor=admin, user=member).split("/")[-2],
    }
    for subject in SUBJECTS:
        if hasattr(subject, "arguments"):
            scene.arguments |= subject.arguments(scene)
    return scene


@pytest.mark.parametrize("role", sorted(ANYONE))
def test_each_role_reaches_what_its_rule_says_and_learns_nothing_else(world, role):
    user = world.people[role]
    client = Client()
    if user:
        client.force_login(user)
    cookies = client.cookies.output()
    missing = client.get(f"/no-such-page/{uuid4()}/").content
    secrets = [] if role in READS_RUNS else [world.part.run.name]
    if role not in GRANTED | RESEARCHER:
        secrets += [world.environment.name, "Listing several answers", "Answer number", "A worry about a secret"]

    wrong = []
    for name, (argument, allowed) in RULES.items():
        given = world.arguments[argument] if argument else []
        url = reverse(name, args=given if isinstance(given, list) else [given])
        for method, headers in [("get", {}), ("get", {"HX-Request": "true"}), ("post", {"HX-Request": "true"})]:
            with transaction.atomic():
                response = getattr(client, method)(url, headers=headers)
                transaction.set_rollback(True)
            client.cookies.load(cookies.replace("Set-Cookie: ", ""))
            sent_to_sign_in = response.status_code == 302 and response.url.startswith("/accounts/login/?next=")
            if role in allowed:
                # A page that is theirs to read may still refuse their POST.
                fine = response.status_code in (200, 302, 405) or (method, name, role) == (
                    "post",
                    "person",
                    "vendor_manager",
                )
                fine = fine and not sent_to_sign_in
            elif allowed is TOKEN_ONLY:
                fine = response.status_code == 401
            else:
                fine = sent_to_sign_in if user is None else (response.status_code, response.content) == (404, missing)
            leaked = [secret for secret in secrets if secret.encode() in response.getvalue()]
            if not fine or leaked:
                wrong.append((name, method, response.status_code, leaked))
    assert wrong == []
