import random

import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions import invite, make_password_link, set_active
from accounts.actions.offboarding import last_offboarding, offboard
from accounts.actions.second_factors import has_second_factor
from accounts.models import AuditEvent, User
from accounts.webhooks.actions import add_webhook
from auditplatform.demo import leaver as demo
from auditplatform.demo.lab import Lab
from findings.register.actions.sets import make_key
from findings.register.models import Finding, SetKey
from reviews.actions.dispatch import next_assignment
from reviews.actions.offers import fill_queue
from rollouts.assistant.actions import set_endpoint
from rollouts.uploads.models import Upload
from scopes.actions.tokens import create_token
from tests.accounts.signing_in import is_signed_in, set_up_app, sign_in, signed_in
from tests.cast import make_admin, make_researcher, make_user, tier
from tests.reviews.work import GOOD, REAL, Scene, review

pytestmark = pytest.mark.django_db


def page_of(user):
    return reverse("offboard-person", args=[user.public_id])


def counts(response):
    return {holding.key: holding.count for holding in response.context["holdings"]}


def test_an_auditors_work_goes_to_others_and_their_verdicts_stay():
    scene, admin, uncleared = Scene(auditors=1), make_admin(1), make_researcher(0)
    scene.start(size=8)
    [auditor], office = scene.auditors, signed_in(admin)
    judged, held = review(auditor, GOOD), next_assignment(auditor, REAL)
    fill_queue(auditor, REAL)
    laptop = signed_in(auditor)
    plan = office.get(page_of(auditor))
    assert counts(plan) == {"grants": 1, "passwords": 1, "reviews": 4, "verdicts": 1}
    assert (is_signed_in(laptop), scene.environment.name in plan.text) == (True, False)

    office.post(page_of(auditor))
    done = office.post(page_of(auditor), follow=True)

    assert (counts(done), "What was done" in done.text) == (counts(plan), True)
    assert AuditEvent.objects.filter(kind="user.offboarded").count() == 1
    assert not is_signed_in(laptop)
    assert dict(auditor.assignments.values_list("pk", "state")) == {judged.pk: "done", held.pk: "lapsed"}
    held.case.refresh_from_db()
    assert (held.case.held, auditor.grants.filter(revoked_at=None).count()) == (0, 0)
    assert scene.researcher.notifications.filter(headline__contains="has left").count() == 1
    assert not uncleared.notifications.exists()


def test_reactivating_brings_back_nothing_that_off_boarding_took(client):
    scene, admin, leaver = Scene(auditors=0, count=2), make_admin(), make_admin(is_researcher=True)
    environment, laptop = scene.environment, signed_in(leaver)
    set_up_app(laptop)
    links = [
        invite(actor=leaver, email="friend@example.org", tier=tier(1)),
        make_password_link(actor=leaver, user=make_user()),
        make_password_link(actor=admin, user=leaver),
    ]
    _, secret = create_token(actor=leaver, name="A trainer", kind="trainer", environments=[environment])
    trainer, api = (
        Client(headers={"Authorization": f"Bearer {secret}"}),
        f"/api/v1/cleared/?environment={environment.slug}",
    )
    finding = Finding.objects.create(environment=environment, number=1, version=1, severity=1, owner=leaver)
    Upload.objects.create(uploaded_by=leaver, tier=leaver.tier, name="a.csv")
    assert [client.get(link).status_code for link in links] == [200] * 3
    assert trainer.get(api).status_code == 200

    offboard(actor=admin, user=leaver)
    set_active(actor=admin, user=leaver, active=True)

    finding.refresh_from_db()
    sign_in(client, leaver)
    assert [client.get(link).status_code for link in links] == [404] * 3
    assert (trainer.get(api).status_code, is_signed_in(laptop), is_signed_in(client)) == (401, False, False)
    assert (leaver.site_roles, has_second_factor(leaver), last_offboarding(leaver)) == ([], False, None)
    assert (finding.owner, Upload.objects.count()) == (None, 0)
    assert sorted(scene.researcher.notifications.values_list("headline", flat=True)) == [
        "A finding needs a new owner",
        "A trainer’s token was revoked because its owner has left",
    ]


def test_a_key_to_a_finding_goes_too_though_they_hold_no_token():
    scene, admin = Scene(auditors=0, count=2), make_admin()
    finding = Finding.objects.create(environment=scene.environment, number=1, version=1, severity=1)
    make_key(actor=scene.researcher, finding=finding)

    offboard(actor=admin, user=scene.researcher)

    assert (last_offboarding(scene.researcher).details["tokens"], SetKey.objects.count()) == (1, 0)


def test_the_addresses_that_a_leaver_chose_are_pointed_out():
    admin, leaver = make_admin(), make_admin()
    for actor, host in [(admin, "lab"), (leaver, "theirs")]:
        add_webhook(actor=actor, address=f"https://{host}.example.org/", highest_tier=tier(0))
    set_endpoint(actor=leaver, address="https://theirs.example.org/v1", model="m", highest_tier=tier(0))
    office = signed_in(admin)

    done = counts(office.post(page_of(leaver), follow=True))

    assert (done["webhooks"], done["assistant"]) == (1, 1)
    assert "assistant" not in counts(office.get(page_of(admin)))


def test_the_last_admin_stays_and_nobody_off_boards_themselves():
    admin = make_admin()
    office = signed_in(admin)

    assert "last admin" in office.post(page_of(admin)).text
    make_admin()
    assert "cannot off-board yourself" in office.post(page_of(admin)).text
    assert is_signed_in(office)


def test_the_demo_has_a_leaver():
    scene = Scene(auditors=0)
    scene.start()
    demo.fill(Lab(make_admin(), {"researcher": scene.researcher}, None, scene, scene, random.Random(1)))

    assert last_offboarding(User.objects.get(name="Simulated leaver")).details == {"grants": 1, "reviews": 3}
